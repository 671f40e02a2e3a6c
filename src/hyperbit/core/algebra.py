"""The binary spatter code of Kanerva: bind, bundle, permute and distance."""

import functools
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hyperbit.arrays import Floats, Words
from hyperbit.core import kernels
from hyperbit.core.accumulator import Accumulator
from hyperbit.core.hypervectors import Hypervectors, check_dim, dim_of, stack
from hyperbit.errors import ArgumentError, whole_number


def bind(first: Hypervectors, *others: Hypervectors) -> Hypervectors:
    """Return the XOR, which is unlike its inputs and is its own inverse."""
    if isinstance(first, list | tuple):
        raise ArgumentError("bind takes its vectors one by one: bind(a, b), or bind(*vectors).")
    dim = dim_of(first)
    for other in others:
        check_dim(other, dim)
    return functools.reduce(operator.xor, others, first)


def bundle(vectors: Hypervectors | Iterable[Hypervectors], weights: ArrayLike = 1) -> Hypervectors:
    """Return the exact bitwise majority, which is like each of its inputs."""
    if isinstance(weights, Hypervectors):
        raise ArgumentError("bundle takes its vectors together: bundle([a, b]), or a batch.")
    batch = stack(vectors)
    return Accumulator(batch.dim).add(batch, weights).majority()


def permute(vectors: Hypervectors, shift: int = 1) -> Hypervectors:
    """Return the cyclic shift, as `numpy.roll(bits, shift)` moves the bits."""
    dim = dim_of(vectors)
    shift = whole_number("shift", shift, -(1 << 63), 1 << 63) % dim
    out = kernels.aligned_zeros(vectors.words.shape)
    _add_shifted_up(out, vectors.words, shift)
    whole, rest = divmod(dim, 64)
    out[:, whole : whole + 1] &= np.uint64((1 << rest) - 1)
    out[:, whole + 1 :] = 0
    _add_shifted_down(out, vectors.words, dim - shift)
    return Hypervectors(out, dim, single=vectors.is_single)


def distance(a: Hypervectors, b: Hypervectors) -> Any:
    """Return the share of bits that differ: a float for two single vectors, else one a pair."""
    difference = bind(a, b)
    shares = np.bitwise_count(difference.words).sum(axis=1) / a.dim
    return float(shares[0]) if difference.is_single else shares


def pairwise_distances(a: Hypervectors, b: Hypervectors) -> Floats:
    """Return the distance from every vector of `a` to every vector of `b`."""
    check_dim(b, dim_of(a))
    return kernels.distances(a.words, b.words) / a.dim


# NumPy defines a shift by all 64 bits as zero, so whole-word moves need no case of their own.
def _add_shifted_up(out: Words, words: Words, shift: int) -> None:
    whole, rest = divmod(shift, 64)
    kept = words[:, : words.shape[1] - whole]
    out[:, whole:] |= kept << rest
    out[:, whole + 1 :] |= kept[:, :-1] >> 64 - rest


def _add_shifted_down(out: Words, words: Words, shift: int) -> None:
    whole, rest = divmod(shift, 64)
    kept = words[:, whole:]
    out[:, : kept.shape[1]] |= kept >> rest
    out[:, : kept[:, 1:].shape[1]] |= kept[:, 1:] << 64 - rest
