"""Factoring a bound product without trying every combination: a resonator network."""

import math
from collections.abc import Sequence

import numpy as np

from hyperbit.arrays import Integers
from hyperbit.core import kernels, theory
from hyperbit.core.algebra import bind, distance
from hyperbit.core.hypervectors import Hypervectors, check_dim
from hyperbit.core.memory import ItemMemory, Match
from hyperbit.errors import ArgumentError, whole_number

# A guess made of few items is less noisy than one made of all, and jitter breaks up cycles.
_ITEMS_IN_A_GUESS = 21
_JITTER_SIGMAS = 0.5


def factor(
    product: Hypervectors, memories: Sequence[ItemMemory], *, rounds: int = 2000
) -> list[Match] | None:
    """Return an item of each memory such that their XOR is `product`, or None if none is found.

    Each factor is guessed as a bundle of likely items. In turn, the other guesses are unbound from
    the product, and what is left picks and weighs the items of this one.
    """
    if not memories or not all(map(len, memories)):
        raise ArgumentError("give one item memory for each factor, and none that is empty.")
    for memory in memories:
        check_dim(product, memory.space.dim)
    if len(product) != 1:
        raise ArgumentError(f"factor takes one product, not {len(product)}.")
    product, dim = product[0], product.dim
    books = [memory.vectors for memory in memories]
    threshold = theory.match_threshold(dim, math.prod(map(len, books)))
    guesses = [_superpose(book, np.ones(len(book), np.int64)) for book in books]
    for turn in range(whole_number("rounds", rounds, 1, 1 << 32)):
        likeliest = []
        for place, book in enumerate(books):
            scores = (
                dim - 2 * kernels.distances(_rest(product, guesses, place).words, book.words)[0]
            )
            # Two guesses that are both inverted bind to the same product, so only size counts.
            likeliest.append(book[np.abs(scores).argmax()])
            draws = memories[place].space.random_bytes(1, len(book), f"jitter {turn} {place}")[0]
            weights = scores + np.rint((draws / 128 - 1) * _JITTER_SIGMAS * math.sqrt(dim))
            rows = np.argsort(-np.abs(weights), kind="stable")[:_ITEMS_IN_A_GUESS]
            guesses[place] = _superpose(book[rows], weights[rows].astype(np.int64))
        if distance(product, bind(*likeliest)) <= threshold:
            return _settle(product, memories, likeliest)
    return None


def _rest(product: Hypervectors, factors: list[Hypervectors], place: int) -> Hypervectors:
    return bind(product, *factors[:place], *factors[place + 1 :])


def _superpose(items: Hypervectors, weights: Integers) -> Hypervectors:
    return Hypervectors.from_bits(weights.astype(np.float64) @ items.bipolar > 0)


def _settle(
    product: Hypervectors, memories: Sequence[ItemMemory], factors: list[Hypervectors]
) -> list[Match]:
    """Clean up each factor given the others until none improves, since items may be alike."""
    while True:
        before, matches = distance(product, bind(*factors)), []
        for place, memory in enumerate(memories):
            matches.append(memory.clean_up(_rest(product, factors, place)))
            factors[place] = memory[matches[-1].name]
        if matches[-1].distance >= before:
            return matches
