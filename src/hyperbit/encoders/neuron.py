"""The Holographic Graph Neuron with the orthogonal mapping (Kleyko, Osipov and others, 2016).

E(j) = SHIFT(IV(j), INDEX)      neuron j's vector, shifted by its symbol's place in the alphabet
HGN = [E(1) + ... + E(n)]       a pattern is the majority of its neurons
"""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hyperbit.arrays import Floats, Integers
from hyperbit.core import theory
from hyperbit.core.algebra import bundle, pairwise_distances
from hyperbit.core.hypervectors import Hypervectors, check_dim, stack
from hyperbit.core.space import Space
from hyperbit.errors import ArgumentError, DataError, listed, quoted, whole_number
from hyperbit.limits import MAX_COLUMNS

MAX_ALPHABET = 4096


class GraphNeuron:
    """Encodes patterns of `neurons` symbols. Any two symbols of the alphabet are equally unlike.

    Patterns lie as near as they have symbols in common. Another `name` gives other vectors.
    """

    def __init__(
        self, space: Space, neurons: int, alphabet: Iterable[Hashable], name: str = "neuron"
    ) -> None:
        self.space = space
        self.neurons = whole_number("neurons", neurons, 1, MAX_COLUMNS)
        self.alphabet = tuple(alphabet)
        whole_number("the alphabet's size", len(self.alphabet), 1, min(space.dim, MAX_ALPHABET))
        self._index = {symbol: index for index, symbol in enumerate(self.alphabet)}
        if len(self._index) < len(self.alphabet):
            raise ArgumentError("the alphabet holds a symbol twice. Give each one once.")
        self.initial_vectors = space.random(self.neurons, name)
        self._shifts = _Shifts(self.initial_vectors)

    def encode(self, patterns: Iterable[Iterable[Hashable]]) -> Hypervectors:
        """Return a vector for each pattern: a string, or a row of symbols."""
        vectors = [self._encode_one(pattern, row) for row, pattern in enumerate(patterns)]
        return stack(vectors) if vectors else self.initial_vectors[:0]

    def decode(
        self, vector: Hypervectors, false_match_rate: float = theory.FALSE_MATCH_RATE
    ) -> list[Any]:
        """Return each neuron's symbol, or None where the best match could be chance."""
        threshold = theory.match_threshold(self.space.dim, len(self.alphabet), false_match_rate)
        found = zip(*self.probe(vector), strict=True)
        return [self.alphabet[index] if apart <= threshold else None for index, apart in found]

    def probe(self, vector: Hypervectors) -> tuple[Integers, Floats]:
        """Return each neuron's nearest symbol, as its place in the alphabet, and its distance."""
        check_dim(vector, self.space.dim)
        if len(vector) != 1:
            raise ArgumentError(f"a graph neuron decodes one vector at a time, not {len(vector)}.")
        shifted_back = _Shifts(vector).take(0, -np.arange(len(self.alphabet)))
        distances = pairwise_distances(self.initial_vectors, shifted_back)
        return distances.argmin(axis=1), distances.min(axis=1)

    def _encode_one(self, pattern: Iterable[Hashable], row: int) -> Hypervectors:
        symbols = list(pattern) if isinstance(pattern, Iterable) else [pattern]
        if len(symbols) != self.neurons:
            raise DataError(
                f"pattern {row} has {len(symbols)} symbols, but there are {self.neurons} neurons. "
                "Give a list of patterns, even for one."
            )
        try:
            shifts = np.array([self._index[symbol] for symbol in symbols])
        except KeyError as error:
            raise DataError(
                f"pattern {row} holds {quoted(error.args[0])}, which is not in the alphabet: "
                f"{listed(self.alphabet)}."
            ) from None
        return bundle(self._shifts.take(np.arange(self.neurons), shifts))


class _Shifts:
    """Any cyclic shift of some vectors, as a copy of whole bytes from one of eight offsets."""

    def __init__(self, vectors: Hypervectors) -> None:
        self._dim = dim = vectors.dim
        bits = np.atleast_2d(vectors.bits)
        doubled = np.hstack([bits, bits, np.zeros((len(bits), 8), np.uint8)])
        offsets = np.packbits(sliding_window_view(doubled, 2 * dim, 1), axis=2, bitorder="little")
        self._windows = sliding_window_view(offsets, -(-dim // 8), axis=2)

    def take(self, rows: Integers | int, shifts: Integers) -> Hypervectors:
        """Return `permute(vectors[row], shift)` for each pair."""
        first_byte, offset = np.divmod(-shifts % self._dim, 8)
        packed = self._windows[rows, offset, first_byte]
        packed[:, -1] &= 0xFF >> -self._dim % 8
        return Hypervectors.from_packed(packed, self._dim)
