"""The integer step for a series: a bank of small reservoirs, one for each byte of the vector.

A reservoir looks at the T readings of up to four channels, on its own time scale, the delay d:

    mean(n) = (the sum of the 2^smoothing readings up to n) >> smoothing
    view(n) = mean(n)                                       a value,
           or mean(n) - mean(n - d)                         a slope,
           or mean(n - d) - ((mean(n) + mean(n - 2d)) >> 1) or a bend
    vote(n) = +1 if view(n) > threshold, else -1

Before step 0, a channel has its reading at step 0. Neuron j of eight takes the votes of input
j % inputs as its items, negated unless bit j of `signs` is set. The update is the integer echo
state network's, with the delay in the shift, and with zeros before step 0 and before neuron 0:

    x[j](n) = clip(x[j - 1](n - d) + item[j](n))

The states are pooled over the steps from first = T * from >> 4 up to end = T * to + 15 >> 4:

    bit j = 256 * (the steps with x[j](n) > bias[j]) > level[j] * (end - first)

Thresholds and levels are fitted and stored. `draw_reservoirs` makes all the rest from the seed.
"""

from dataclasses import dataclass

import numpy as np

from hyperbit.arrays import Array
from hyperbit.core import kernels
from hyperbit.core.space import Space

NEURONS = 8
MOST_OCTAVES = 10
_DRAWN_BYTES = 24
_MOST_CLIP = 3


@dataclass(frozen=True)
class Mix:
    """Out of 256 reservoirs, how many view values, and how many pool only a part of the series."""

    values: int
    spans: int


def most_inputs(channels: int) -> int:
    return channels if channels <= 2 else 4


def draw_reservoirs(space: Space, channels: int, octaves: int, mix: Mix) -> Array:
    """Return SMALL_RESERVOIRs with delays below 2^octaves, and no thresholds or levels yet."""
    bank = np.zeros(-(-space.dim // NEURONS), kernels.SMALL_RESERVOIR)
    drawn = space.random_bytes(1, _DRAWN_BYTES * len(bank), "reservoirs").reshape(len(bank), -1)
    picks, biases = drawn.view("<u2")[:, :4].astype(int), drawn[:, 16:].astype(int)
    octave, within, view, signs, clip, flags, is_span, span = drawn[:, 8:16].astype(int).T

    octave = octave * octaves >> 8
    bank["channels"] = picks * channels >> 16
    bank["delay"] = (256 + within) << octave >> 8
    bank["inputs"] = np.minimum(1 << (flags >> 1 & 3), most_inputs(channels))
    bank["smoothing"] = octave * (flags & 1)
    bank["view"] = np.where(view < mix.values, 0, 1 + (view & 1))
    bank["clip"] = clip = 1 + (clip * _MOST_CLIP >> 8)
    bank["signs"] = signs
    width = np.where(is_span < mix.spans, 4 + (span & 7), 16)
    bank["from"] = start = np.clip((span >> 4) - (width >> 1), 0, 16 - width)
    bank["to"] = start + width
    reach = np.minimum(np.arange(1, NEURONS + 1), clip[:, None])  # of a neuron's states
    bank["biases"] = (biases * reach >> 7) - reach
    return bank
