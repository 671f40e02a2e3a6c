"""Where hypervectors propose: pairs of places from which an alignment is worth trying."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from hyperbit.arrays import Flags, Integers, Words
from hyperbit.symbolic.substrings.pairing import Pairs, pair_up, run_starts
from hyperbit.symbolic.substrings.texts import Text
from hyperbit.symbolic.substrings.windows import DIM, WIDEST, WindowEncoder

BANDS = DIM // 32
_NARROWEST = 16
_STEP = 4  # between the windows of the longer text
_FARTHEST = DIM // 4  # windows with 70% of their letters alike are about this far apart
_CHUNK = 1 << 13


@dataclass(frozen=True, eq=False)
class Seeds:
    """Stretches of `lengths` letters that start at `a` in one text and at `b` in the other."""

    a: Integers
    b: Integers
    lengths: Integers
    crowded: Flags

    def __len__(self) -> int:
        return len(self.a)

    def __getitem__(self, rows: slice | Integers | Flags) -> "Seeds":
        return Seeds(self.a[rows], self.b[rows], self.lengths[rows], self.crowded[rows])

    def ranked(self, ranks: Integers) -> "Seeds":
        """Put the lowest ranks first, and crowded seeds last.

        Those go in reading order, so that two repetitive stretches are aligned from their starts.
        """
        order = np.where(self.crowded, (self.a + self.b).astype(np.int64) + (1 << 32), ranks)
        return self[order.argsort(kind="stable")]


def exact_seeds(a: Text, b: Text, pairs: Pairs, length: int) -> Seeds:
    """Join pairs of equal stretches of `length` that follow each other; the longest come first."""
    # A false pair then never leads a run that holds a true one.
    alike = a.letters[pairs.a] == b.letters[pairs.b]
    places = _by_diagonal(pairs.a[alike], pairs.b[alike])
    order = places.argsort()
    starts = run_starts(np.diff(places[order]) != 1, len(order))
    lengths = np.diff(starts, append=len(order)) + length - 1
    crowded = np.logical_and.reduceat(pairs.crowded[alike][order], starts)
    heads = np.flatnonzero(alike)[order[starts]]
    return Seeds(pairs.a[heads], pairs.b[heads], lengths, crowded).ranked(-lengths)


def near_seeds(
    a: Text, b: Text, min_length: int, is_known: Callable[[Seeds], Flags]
) -> Iterator[Seeds]:
    """Yield, a band at a time, the middles of windows whose vectors are near; the nearest first.

    Only vectors that agree in all of a band's bits are compared.
    """
    encoder = WindowEncoder(min(max(min_length, _NARROWEST), WIDEST), a.letters, b.letters)
    step_a, step_b = (1, _STEP) if len(a) <= len(b) else (_STEP, 1)
    vectors_a, vectors_b = encoder.vectors(a.letters, step_a), encoder.vectors(b.letters, step_b)
    bits = _band_bits(min(len(a), len(b)))
    for band in range(BANDS):
        pairs = pair_up(_band(vectors_a, band, bits), _band(vectors_b, band, bits))
        middles = pairs.a * step_a + encoder.width // 2, pairs.b * step_b + encoder.width // 2
        seeds = Seeds(*middles, np.ones_like(pairs.a), pairs.crowded)
        rows = np.flatnonzero(~is_known(seeds))
        distances = _distances(vectors_a, vectors_b, pairs.a[rows], pairs.b[rows])
        near = distances <= _FARTHEST
        yield seeds[rows[near]].ranked(distances[near])


def _band_bits(windows: int) -> int:
    """Return a width at which a window of DNA meets about one of `windows` others by chance."""
    unrelated_agreement = 0.6
    return min(max(math.ceil(-math.log(windows + 1, unrelated_agreement)), 16), 32)


def _band(vectors: Words, band: int, bits: int) -> Words:
    return vectors.view(np.uint32)[:, band].astype(np.uint64) >> 32 - bits


def _distances(vectors_a: Words, vectors_b: Words, rows_a: Integers, rows_b: Integers) -> Integers:
    out = np.empty(len(rows_a), np.int32)
    for first in range(0, len(out), _CHUNK):
        rows = slice(first, first + _CHUNK)
        differences = vectors_a.take(rows_a[rows], 0) ^ vectors_b.take(rows_b[rows], 0)
        out[rows] = np.bitwise_count(differences).sum(axis=1, dtype=np.int32)
    return out


def _by_diagonal(a: Integers, b: Integers) -> Integers:
    """Number pairs of places so that the next pair along a diagonal has the next number."""
    return ((b - a).astype(np.int64) << 32) + a
