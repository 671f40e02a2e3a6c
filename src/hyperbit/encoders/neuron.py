"""The Holographic Graph Neuron with the orthogonal mapping (Kleyko, Osipov and others, 2016).

E(j) = SHIFT(IV(j), INDEX)      neuron j's vector, shifted by its symbol's place in the alphabet
HGN = [E(1) + ... + E(n)]       a pattern is the majority of its neurons
"""

import functools
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hyperbit.arrays import Bytes, Floats, Integers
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
        shifted_back = _rotations(vector[0].bits)[: len(self.alphabet)]
        distances = pairwise_distances(self.initial_vectors, Hypervectors.from_bits(shifted_back))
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
        shifted = self._rotated[np.arange(self.neurons), self.space.dim - shifts]
        return bundle(Hypervectors.from_bits(shifted))

    @functools.cached_property
    def _rotated(self) -> Bytes:
        return _rotations(self.initial_vectors.bits)


def _rotations(bits: Bytes) -> Any:
    """Return a view in which row k of each vector is that vector shifted by -k."""
    doubled = np.concatenate([bits, bits], axis=-1).view(np.bool_)
    return sliding_window_view(doubled, bits.shape[-1], axis=-1)
