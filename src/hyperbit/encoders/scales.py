"""From raw numbers to integer readings, and where among them the levels lie."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperbit.arrays import Array, Floats, Integers
from hyperbit.storage.part import Part, require

TOP = 27720  # the highest reading; small counts divide it, so few values land between two readings
GAP = -1
ROUNDING = 0.5 + 2**-10  # off the half, so that a change of unit cannot tip a rounding
POSITION_BITS = 13
SEGMENTS = 8
_CACHED_CELLS = 1 << 15
_FENCE = 16  # in interquartile ranges


@dataclass(frozen=True, eq=False)
class Scales:
    """For each numeric column, reading = clip(floor((value - low) * gain + ROUNDING), 0, TOP).

    `knots` cut the readings into stretches that hold equally many thresholds. They follow the
    training values, so a skewed column is resolved where its values are.
    """

    low: Floats
    gain: Floats
    knots: Integers  # (columns, segments + 1), from 0 to TOP

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """Fit to (rows, columns) with NaN for gaps. Every column needs one number at least."""
        low, gain = np.empty((2, values.shape[1]))
        knots = np.empty((values.shape[1], SEGMENTS + 1), np.int16)
        for j, column in enumerate(np.ascontiguousarray(values.T)):
            distinct, counts = np.unique(column[~np.isnan(column)], return_counts=True)
            low[j], gain[j] = _range(distinct)
            knots[j] = _knots(_quantize(distinct, low[j], gain[j]), counts)
        return cls(low, gain, knots)

    def quantize(self, values: Floats) -> Integers:
        """Return int16 readings. A value out of range counts as the nearest end; NaN is GAP."""
        step = _CACHED_CELLS // (len(self.low) + 1) + 1
        if len(values) <= step or values.ndim == 1:
            return _quantize(values, self.low, self.gain)
        bands = (values[first : first + step] for first in range(0, len(values), step))
        return np.concatenate([_quantize(band, self.low, self.gain) for band in bands])

    def thresholds(self, columns: Integers, positions: Integers) -> Integers:
        """Return the reading at each position, from 0 to 2^POSITION_BITS, along the knots."""
        segment, within = np.divmod(positions * (self.knots.shape[1] - 1), 1 << POSITION_BITS)
        start = self.knots[columns, segment].astype(np.int64)
        rise = self.knots[columns, segment + 1] - start
        thresholds: Integers = start + (rise * within >> POSITION_BITS)
        return thresholds

    def select(self, columns: Array, segments: int | None = None) -> "Scales":
        """Return some columns' scales, perhaps with fewer segments: a divisor of their number."""
        step = (self.knots.shape[1] - 1) // segments if segments else 1
        return Scales(self.low[columns], self.gain[columns], self.knots[columns, ::step])

    @property
    def device_bytes(self) -> int:
        return self.low.nbytes + self.gain.nbytes + self.knots[:, 1:-1].nbytes

    def to_part(self) -> Part:
        return Part(arrays={"low": self.low, "gain": self.gain, "knots": self.knots})

    @classmethod
    def from_part(cls, part: Part, columns: int) -> Self:
        knots = part.array("knots", np.int16, columns, None)
        require(2 <= knots.shape[1] <= SEGMENTS + 1, "knots")
        require((knots[:, 0] == 0).all() and (knots[:, -1] == TOP).all(), "knots")
        require((knots[:, 1:] >= knots[:, :-1]).all(), "knots")
        gain = part.array("gain", np.float64, columns)
        require((gain > 0).all(), "gain")
        return cls(part.array("low", np.float64, columns), gain, knots)


def _quantize(values: Floats, low: Floats, gain: Floats) -> Integers:
    with np.errstate(over="ignore"):
        readings = values - low
        readings *= gain
    readings += ROUNDING
    # Both keep NaN; fmax then drops it. The cast floors, since nothing else is negative.
    np.minimum(np.maximum(readings, 0, out=readings), TOP, out=readings)
    return np.fmax(readings, GAP, out=readings).astype(np.int16)


def _range(distinct: Floats) -> tuple[float, float]:
    """Return low and gain. Each value counts once, so a common stand-in such as -999 is fenced."""
    low, high = float(distinct[0]), float(distinct[-1])
    quarter = (len(distinct) + 2) // 4
    if len(distinct) > 3:
        lower, upper = float(distinct[quarter]), float(distinct[-1 - quarter])
        reach = _FENCE * (upper - lower)
        low, high = max(low, lower - reach), min(high, upper + reach)
    half_width = high / 2 - low / 2  # the whole width could overflow
    return low, min(TOP / 2 / half_width, 1e300) if half_width else 1.0


def _knots(readings: Integers, counts: Integers) -> Integers:
    """Share the thresholds out: half by the rows between two values, half by their distance."""
    if readings[0] == readings[-1]:
        return np.linspace(0, TOP, SEGMENTS + 1).astype(np.int16)
    steps = np.diff(readings).astype(np.float64)
    rows = (counts[1:] + counts[:-1]) * (steps > 0)
    quarter = len(readings) // 4
    widths = np.minimum(steps, max(int(readings[-1 - quarter] - readings[quarter]), 1))
    shares = np.concatenate([[0], np.cumsum(rows / rows.sum() + widths / widths.sum())])
    knots = np.interp(np.linspace(0, shares[-1], SEGMENTS + 1), shares, readings)
    knots[0], knots[-1] = 0, TOP
    return np.floor(knots + ROUNDING).astype(np.int16)
