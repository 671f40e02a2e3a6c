"""Exact sums of vectors, which can be added to, taken from and merged before the threshold."""

import numpy as np
from numpy.typing import ArrayLike

from hyperbit.arrays import Integers
from hyperbit.core import kernels
from hyperbit.core.hypervectors import Hypervectors, check_dim
from hyperbit.core.space import Space
from hyperbit.errors import ArgumentError, CapacityError, whole_number
from hyperbit.limits import MAX_DIM

_MOST_WEIGHT = 1 << 61  # leaves room for 2 * ones - total in 64 bits


class Accumulator:
    """For each bit, the weight of the vectors that have it set: `ones`, out of `total`."""

    def __init__(self, dim: int | Space) -> None:
        self.dim = dim.dim if isinstance(dim, Space) else whole_number("dim", dim, 1, MAX_DIM)
        self.ones: Integers = np.zeros(self.dim, np.int64)
        self.total = 0

    def add(self, vectors: Hypervectors, weights: ArrayLike = 1) -> "Accumulator":
        """Add vectors, with one whole-number weight for all or one for each."""
        check_dim(vectors, self.dim)
        each = _whole_weights(weights, len(vectors))
        sizes = np.abs(each)
        self._check_room(sizes.sum(dtype=np.float64))
        # A weight is a sum of powers of two, so each power is one unweighted count.
        for power in range(int(sizes.max(initial=0)).bit_length()):
            for sign in (1, -1):
                rows = np.flatnonzero((sizes >> power & 1) * sign * each > 0)
                if len(rows):
                    counts = kernels.count_ones(vectors.words, self.dim, rows)
                    self.ones = self.ones + counts * (sign << power)
        self.total += int(each.sum())
        return self

    def subtract(self, vectors: Hypervectors, weights: ArrayLike = 1) -> "Accumulator":
        """Take vectors out again, exactly."""
        return self.add(vectors, -_whole_weights(weights, len(vectors)))

    def merge(self, other: "Accumulator") -> "Accumulator":
        """Add everything that `other` holds."""
        if not isinstance(other, Accumulator) or other.dim != self.dim:
            raise ArgumentError(f"merge takes another Accumulator of {self.dim} bits.")
        self._check_room(other._size())
        self.ones = self.ones + other.ones
        self.total += other.total
        return self

    @property
    def sums(self) -> Integers:
        """The weighted sum of the vectors as -1s and +1s."""
        return 2 * self.ones - self.total

    def majority(self) -> Hypervectors:
        """Return the bitwise majority.

        A tie at i takes (ones[i + 1] is odd) XOR (bit i + 2 has a strict majority). That is
        repeatable, free of order and commutes with shifts, yet leaves unrelated bundles 0.5 apart.
        """
        sums = self.sums
        bits = sums > 0
        if not sums.all():
            # Without the common factor, doubled weights would make every count even.
            factor = np.gcd(np.gcd.reduce(self.ones), self.total)
            if not factor:
                raise ArgumentError("there is nothing to take the majority of. Add a vector first.")
            odd = self.ones // factor % 2 == 1
            bits = np.where(sums == 0, np.roll(odd, -1) ^ np.roll(bits, -2), bits)
        return Hypervectors.from_bits(bits)

    def _size(self) -> int:
        return max(int(np.abs(self.ones).max()), abs(self.total))

    def _check_room(self, more: float) -> None:
        if self._size() + more > _MOST_WEIGHT:
            raise CapacityError("the weights would add up past 2^61. Use smaller ones.")


def _whole_weights(weights: ArrayLike, count: int) -> Integers:
    array = np.asarray(weights)
    if array.shape not in ((), (count,)):
        raise ArgumentError(f"give one weight, or one for each of {count}, not {array.shape}.")
    numbers = array.astype(np.float64) if array.dtype.kind in "biuf" else np.array(np.nan)
    if not ((np.abs(numbers) <= _MOST_WEIGHT) & (numbers == np.round(numbers))).all():
        raise ArgumentError("weights must be whole numbers below 2^61. Scale and round them.")
    return np.broadcast_to(array.astype(np.int64), count)
