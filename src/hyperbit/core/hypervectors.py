"""Packed binary vectors: one, or a batch."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hyperbit.arrays import Array, Bytes, Integers, Words
from hyperbit.core import kernels
from hyperbit.errors import ArgumentError, whole_number
from hyperbit.limits import MAX_DIM


class Hypervectors:
    """An immutable vector of `dim` bits, or a batch of them.

    Indexing a batch with a number gives a single vector, whose arrays have no batch axis. A single
    vector counts as a batch of one wherever a batch is wanted.
    """

    __slots__ = ("_dim", "_single", "_words")
    # Keeps NumPy from treating a vector as an endlessly nested sequence in its operators.
    __array_ufunc__ = None

    def __init__(self, words: Words, dim: int, *, single: bool = False) -> None:
        """Take over rows in the kernels' layout. Users want `from_bits` and its siblings."""
        self._words = words.view()
        self._words.flags.writeable = False
        self._dim = dim
        self._single = single

    @classmethod
    def from_bits(cls, bits: ArrayLike) -> "Hypervectors":
        """Build from 0s and 1s of shape (dim,) or (n, dim)."""
        array = _rows(bits, "bits")
        if array.dtype != bool and not ((array == 0) | (array == 1)).all():
            raise ArgumentError("bits must all be 0 or 1. For -1 and +1, use from_bipolar.")
        packed = np.packbits(array.astype(bool, copy=False), axis=-1, bitorder="little")
        return cls.from_packed(packed, array.shape[-1])

    @classmethod
    def from_bipolar(cls, values: ArrayLike) -> "Hypervectors":
        """Build from -1s and +1s; +1 is a set bit."""
        array = _rows(values, "values")
        if not ((array == 1) | (array == -1)).all():
            raise ArgumentError("values must all be -1 or +1. For 0 and 1, use from_bits.")
        return cls.from_bits(array > 0)

    @classmethod
    def from_packed(cls, packed: ArrayLike, dim: int | None = None) -> "Hypervectors":
        """Build from bytes, where bit i is bit i % 8 of byte i // 8."""
        array = _rows(packed, "packed")
        dim = whole_number("dim", 8 * array.shape[-1] if dim is None else dim, 1, MAX_DIM)
        if array.dtype != np.uint8 or array.shape[-1] != -(-dim // 8):
            raise ArgumentError(
                f"{dim} bits need {-(-dim // 8)} uint8 values a vector, "
                f"not {array.shape[-1]} of {array.dtype}."
            )
        if dim % 8 and (array[..., -1] >> dim % 8).any():
            raise ArgumentError(f"bits past the first {dim} are set. Is the bit order little?")
        rows = kernels.padded(np.atleast_2d(array), np.uint8, 8 * kernels.word_count(dim))
        return cls(rows.view(np.uint64), dim, single=array.ndim == 1)

    @property
    def dim(self) -> int:
        return self._dim

    @property
    def is_single(self) -> bool:
        """Whether this is one vector, and not a batch."""
        return self._single

    @property
    def words(self) -> Words:
        """The read-only rows that the kernels take, always with a batch axis."""
        return self._words

    @property
    def packed(self) -> Bytes:
        """uint8 of shape (n, ceil(dim / 8)), as FAISS takes it."""
        packed = self._words.view(np.uint8)[:, : -(-self._dim // 8)].copy()
        return packed[0] if self._single else packed

    @property
    def bits(self) -> Bytes:
        """0s and 1s of shape (n, dim)."""
        bits = np.unpackbits(self._words.view(np.uint8), 1, self._dim, bitorder="little")
        return bits[0] if self._single else bits

    @property
    def bipolar(self) -> Integers:
        """int8 -1s and +1s of shape (n, dim)."""
        return self.bits.view(np.int8) * np.int8(2) - np.int8(1)

    def __len__(self) -> int:
        return len(self._words)

    def __iter__(self) -> Iterator["Hypervectors"]:
        return (self[row] for row in range(len(self)))

    def __getitem__(self, index: int | slice | ArrayLike) -> "Hypervectors":
        if isinstance(index, slice) and index.step is None:
            return Hypervectors(self._words[index], self._dim)
        if isinstance(index, int | np.integer):
            return Hypervectors(self._words[index][None], self._dim, single=True)
        key: Any = index
        rows = np.arange(len(self))[key].reshape(-1)
        chosen = kernels.aligned_zeros((len(rows), self._words.shape[1]))
        return Hypervectors(self._words.take(rows, 0, chosen, "clip"), self._dim)

    def __xor__(self, other: "Hypervectors") -> "Hypervectors":
        if not isinstance(other, Hypervectors):
            return NotImplemented
        check_dim(other, self._dim)
        if len(self) != len(other) and 1 not in (len(self), len(other)):
            raise ArgumentError(
                f"batches of {len(self)} and {len(other)} vectors cannot be paired. "
                "They must be equally long, or one must be a single vector."
            )
        out = kernels.aligned_zeros((other if len(self) == 1 else self).words.shape)
        np.bitwise_xor(self._words, other.words, out=out)
        return Hypervectors(out, self._dim, single=self._single and other.is_single)

    def __invert__(self) -> "Hypervectors":
        return self ^ Hypervectors.from_bits(np.ones(self._dim, bool))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Hypervectors):
            return NotImplemented
        return self._dim == other.dim and np.array_equal(self._words, other.words)

    def __hash__(self) -> int:
        return hash((self._dim, self._words.tobytes()))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.bits, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return Hypervectors.from_packed, (self.packed, self._dim)

    def __repr__(self) -> str:
        count = "" if self._single else f"{len(self)} × "
        return f"<Hypervectors: {count}{self._dim} bits>"


def stack(vectors: Hypervectors | Iterable[Hypervectors]) -> Hypervectors:
    """Return single vectors and batches as one batch."""
    if isinstance(vectors, Hypervectors):
        return vectors[:]
    batches = list(vectors)
    if not batches:
        raise ArgumentError("this needs at least one vector.")
    dim = dim_of(batches[0])
    for batch in batches:
        check_dim(batch, dim)
    out = kernels.aligned_zeros((sum(map(len, batches)), batches[0].words.shape[1]))
    return Hypervectors(np.concatenate([b.words for b in batches], out=out), dim)


def dim_of(vectors: Hypervectors) -> int:
    """Return the dimension, or raise if these are not hypervectors."""
    if not isinstance(vectors, Hypervectors):
        raise ArgumentError(
            f"expected Hypervectors, not {type(vectors).__name__}. "
            "Hypervectors.from_bits converts an array, and stack joins a list."
        )
    return vectors.dim


def check_dim(vectors: Hypervectors, dim: int) -> None:
    """Raise unless these are hypervectors of `dim` bits."""
    if dim_of(vectors) != dim:
        raise ArgumentError(f"vectors of {vectors.dim} bits do not go with vectors of {dim} bits.")


def _rows(values: ArrayLike, name: str) -> Array:
    array = np.asarray(values)
    if array.ndim not in (1, 2):
        raise ArgumentError(f"{name} must have one or two axes, not the shape {array.shape}.")
    return array
