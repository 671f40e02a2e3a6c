"""A classifier's associative memory: integer weights for each class."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperbit.arrays import Array, Integers
from hyperbit.core import kernels
from hyperbit.core.hypervectors import Hypervectors
from hyperbit.core.noise import flip_bits
from hyperbit.storage.part import Part


@dataclass(frozen=True, eq=False)
class ClassWeights:
    """A class's score is the sum of its weights, each times the vector's bit as -1 or +1."""

    values: Integers  # int8, (classes, dim); all -1 or +1 if `bits` is 1
    bits: int

    @classmethod
    def quantized(cls, weights: Array) -> tuple["ClassWeights", float]:
        """Return real weights in 8 bits, and the real size of one step."""
        centred = weights - weights.mean(axis=0)  # what all classes share decides nothing
        step = float(np.abs(centred).max()) / 127 or 1.0
        return cls(np.rint(centred / step).astype(np.int8, order="C"), 8), step

    @classmethod
    def signs(cls, weights: Array) -> "ClassWeights":
        return cls(np.where(weights > 0, 1, -1).astype(np.int8, order="C"), 1)

    def scores(self, vectors: Hypervectors) -> Integers:
        """Return int32 scores, (vectors, classes)."""
        if self.bits == 1:
            return vectors.dim - 2 * kernels.distances(vectors.words, self._packed.words)
        padded, totals = self._padded
        return 2 * kernels.dot_bits(vectors.words, padded) - totals

    @property
    def stored(self) -> Array:
        """The bytes that a file or a device holds, a row a class."""
        return self._packed.packed if self.bits == 1 else self.values.view(np.uint8)

    def with_bit_errors(self, rate: float, seed: int = 0) -> "ClassWeights":
        """Return a copy with each stored bit flipped with probability `rate`."""
        if not rate:
            return self
        if self.bits == 1:
            return ClassWeights(flip_bits(self._packed, rate, seed).bipolar, 1)
        flipped = flip_bits(Hypervectors.from_packed(self.stored), rate, seed)
        return ClassWeights(flipped.packed.view(np.int8), 8)

    def to_part(self) -> Part:
        return Part({"bits": self.bits}, {"stored": self.stored})

    @classmethod
    def from_part(cls, part: Part, classes: int, dim: int) -> Self:
        if part.integer("bits", 1, 8) == 1:
            packed = part.array("stored", np.uint8, classes, -(-dim // 8))
            return cls(Hypervectors.from_packed(packed, dim).bipolar, 1)
        return cls(
            part.array("stored", np.uint8, classes, dim).view(np.int8), part.integer("bits", 8, 8)
        )

    @functools.cached_property
    def _packed(self) -> Hypervectors:
        return Hypervectors.from_bits(self.values > 0)

    @functools.cached_property
    def _padded(self) -> tuple[Integers, Integers]:
        length = 64 * kernels.word_count(self.values.shape[1])
        return kernels.padded(self.values, np.int8, length), self.values.sum(axis=1, dtype=np.int32)


def leads(scores: Array, labels: Integers) -> Array:
    """Return by how much each row's own class beats its nearest rival."""
    rows = np.arange(len(labels))
    rivals = scores.astype(np.float64)
    rivals[rows, labels] = -np.inf
    ahead: Array = scores[rows, labels] - rivals.max(axis=1)
    return ahead
