"""Fitting a bank to unlabelled series, so that each vote and each bit splits them somewhere."""

import zlib

import numpy as np

from hyperbit.arrays import Array, Floats, Integers
from hyperbit.core import kernels
from hyperbit.core.space import Space
from hyperbit.encoders.scales import GAP
from hyperbit.encoders.series.bank import MOST_OCTAVES, NEURONS, most_inputs
from hyperbit.encoders.series.gaps import bridged
from hyperbit.schema.series import Series

_SAMPLE_SERIES = 512
_SAMPLE_STEPS = 1 << 19
_FEWEST_SAMPLE_SERIES = 32
_SAMPLE_VIEWS = 512
_RESERVOIRS_AT_A_TIME = 256
_EVENLY_SPREAD = 0.2  # of the thresholds; the rest follow the views, and so seldom reach the tails
_LEVEL_QUANTILES = (0.1, 0.9)


def sample_series(series: Series[Array]) -> Series[Array]:
    """Return some distinct series, bridged. Neither their order nor repeats have a say in which."""
    spans = zip(series.starts.tolist(), series.ends.tolist(), strict=True)
    each = (series.steps[start:end] for start, end in spans)
    hashes = [zlib.crc32(readings[readings != GAP].tobytes()) for readings in each]
    rows = np.unique(hashes, return_index=True)[1][:_SAMPLE_SERIES]
    fitting = int(series.lengths[rows].cumsum().searchsorted(_SAMPLE_STEPS))
    return bridged(series[rows[: max(fitting, _FEWEST_SAMPLE_SERIES)]])


def octaves_for(sample: Series[Array]) -> int:
    """Return the octaves of delays that reach up to about a quarter of the usual length."""
    return min(max((int(np.median(sample.lengths)) // 5).bit_length(), 1), MOST_OCTAVES)


def fit_thresholds(bank: Array, sample: Series[Array], space: Space) -> Integers:
    """Return, for each reservoir's inputs, one random quantile of their views."""
    inputs = most_inputs(sample.steps.shape[1])
    rows = (_uniform(space, _SAMPLE_VIEWS, "steps") * len(sample.steps)).astype(np.int64)
    means = _MovingMeans(sample, np.sort(rows))
    places = _uniform(space, len(bank), "thresholds")[:, None]
    is_even = _uniform(space, len(bank), "even thresholds")[:, None] < _EVENLY_SPREAD
    thresholds = np.empty((len(bank), inputs), np.int16)
    for first in range(0, len(bank), _RESERVOIRS_AT_A_TIME):
        some = slice(first, first + _RESERVOIRS_AT_A_TIME)
        views = np.sort(means.views(bank[some], inputs))
        low, high, place = views[..., 0], views[..., -1], places[some]
        ranked = np.take_along_axis(views, (place[..., None] * len(rows)).astype(int), 2)[..., 0]
        chosen = np.where(is_even[some], low + (place * (high - low)).astype(int), ranked)
        thresholds[some] = np.minimum(chosen, high - 1)  # else no view would be above it
    return thresholds


def fit_levels(bank: Array, sample: Series[Array], space: Space, octaves: int) -> Integers:
    """Return, for each neuron, a random quantile of its pooled shares, in 256ths."""
    shares = np.empty((len(sample), NEURONS * len(bank)), np.float32)
    kernels.pool_series(sample.steps, sample.starts, sample.ends, bank, octaves, shares)
    ranked = np.sort(np.ascontiguousarray(shares.T)[: space.dim])
    low, high = _LEVEL_QUANTILES
    ranks = (low + (high - low) * _uniform(space, space.dim, "levels")) * (len(sample) - 1)
    below, above = (ranked[np.arange(space.dim), f(ranks).astype(int)] for f in (np.floor, np.ceil))
    levels: Integers = np.minimum(256 * (below + ranks % 1 * (above - below)), 255).astype(np.uint8)
    return levels


class _MovingMeans:
    """The means and views of bank.py at a few steps, from running totals."""

    def __init__(self, sample: Series[Array], rows: Integers) -> None:
        self._starts = sample.starts[sample.ends.searchsorted(rows, "right")]
        self._steps = rows - self._starts
        self._readings = sample.steps
        self._totals = np.cumulative_sum(sample.steps, axis=0, dtype=np.int64, include_initial=True)

    def views(self, bank: Array, inputs: int) -> Array:
        """Return (reservoirs, inputs, steps)."""
        delay, smoothing, view = (
            bank[name].astype(int)[:, None, None] for name in ("delay", "smoothing", "view")
        )
        channels = bank["channels"][:, :inputs, None]
        now, before, earlier = (self._means(channels, smoothing, k * delay) for k in range(3))
        return np.choose(view, [now, now - before, before - ((now + earlier) >> 1)])

    def _means(self, channels: Array, smoothing: Array, back: Array) -> Array:
        end = np.maximum(self._steps - back, 0) + 1
        start = end - (1 << smoothing)
        total = self._totals[self._starts + end, channels]
        total -= self._totals[self._starts + np.maximum(start, 0), channels]
        means: Array = total - np.minimum(start, 0) * self._readings[self._starts, channels]
        return means >> smoothing


def _uniform(space: Space, count: int, name: str) -> Floats:
    """Return numbers from 0 up to 1 that are the same on every machine."""
    numbers: Floats = space.random_bytes(1, 4 * count, name)[0].view("<u4") / 2**32
    return numbers
