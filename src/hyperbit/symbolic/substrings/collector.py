"""Grows seeds into passages, merges those of a repeat, and bounds the work and the list."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from hyperbit.arrays import Flags
from hyperbit.symbolic.substrings.alignment import Alignment, align, is_passage, probe
from hyperbit.symbolic.substrings.claims import Claims
from hyperbit.symbolic.substrings.pairing import Crowds
from hyperbit.symbolic.substrings.repeats import hidden_runs, spans_with_repeat, without_echoes
from hyperbit.symbolic.substrings.seeds import Seeds
from hyperbit.symbolic.substrings.texts import Text

_BATCH = 256
# Work is counted in letters aligned, and not in seconds, so that every machine gives one answer.
_WORK_OF_A_PROBE = 40
_WORK_OF_A_TRY = 1000
_WORK_A_LETTER = 32
_SPARE_WORK = 20_000_000


class Collector:
    """The passages found so far. `complete` turns false when a seed has to be passed over."""

    def __init__(self, a: Text, b: Text, min_length: int, max_repeats: int) -> None:
        self.complete = True
        self._a, self._b, self._min_length = a, b, min_length
        self._found: list[Alignment] = []
        self._claims, self._failures = Claims(len(a), len(b)), Claims(len(a), len(b))
        self._max_repeats = self._repeats_left = max_repeats
        self.renew_budget()

    def renew_budget(self) -> None:
        self._work_left = _SPARE_WORK + _WORK_A_LETTER * (len(self._a) + len(self._b))

    def add_exact(self, seeds: Seeds) -> None:
        """Follow exact runs of the minimum length."""
        self._add(seeds, lambda some: ~self._claims.hold(some))

    def add_damaged(self, seeds: Seeds, agreement: float) -> None:
        """Follow the seeds around which the texts are much alike."""
        seeds = seeds[self._are_open(seeds)]
        affordable = max(self._work_left, 0) // (2 * _WORK_OF_A_PROBE)
        self.complete &= len(seeds) <= affordable
        seeds = seeds[:affordable]
        self._work_left -= _WORK_OF_A_PROBE * len(seeds)
        places = np.stack([seeds.a, seeds.b], axis=1, dtype=np.int32)
        promising = probe(self._a, self._b, places, self._min_length, agreement)
        self._add(seeds[promising], self._are_open)

    def has_open_text(self) -> bool:
        """Whether anything is left to find: not if one passage spans both texts."""
        if min(len(self._a), len(self._b)) <= 1:
            return False
        ends_a, ends_b = (np.array([[0], [len(text) - 2]]) for text in (self._a, self._b))
        return not self._claims.hold_ranges(ends_a, ends_b, 1).all()

    def check_crowds(self, crowds: Crowds) -> None:
        """Note that pairs are missing, unless one passage holds all the places of a crowded key."""
        self.complete &= bool(self._claims.hold_ranges(*crowds, self._min_length).all())

    def passages(self, exact: Seeds, longest: Alignment | None) -> list[Alignment]:
        """Return the passages, best first, with the exact runs that none of them shows."""
        kept = without_echoes(self._found, len(self._a), len(self._b))
        is_long = longest and len(longest.a) >= self._min_length
        if longest and is_long and not any(longest.marks in found.marks for found in kept):
            kept.append(longest)
        hidden = hidden_runs(self._a, self._b, kept, exact[~exact.crowded], self._min_length)
        kept += islice(hidden, self._max_repeats)
        self.complete &= next(hidden, None) is None
        return sorted(kept, key=lambda found: (-found.score, found.a.start, found.b.start))

    def _are_open(self, seeds: Seeds) -> Flags:
        """Whether each seed lies outside what has been aligned, with or without success."""
        return ~(self._claims.hold(seeds) | self._failures.hold(seeds))

    def _add(self, seeds: Seeds, is_open: Callable[[Seeds], Flags]) -> None:
        """Follow seeds in new text, then those that cover more of one text, then other pairings."""

        def is_new(some: Seeds) -> Flags:
            return is_open(some) & self._claims.are_free(some)

        def adds_text(some: Seeds) -> Flags:
            in_a, in_b = self._claims.cover(some)
            return is_open(some) & ~(in_a & in_b)

        rare = seeds[~seeds.crowded]
        self._follow(rare, is_new, are_repeats=False)
        self._follow(seeds, adds_text, are_repeats=True)
        self._follow(rare, is_open, are_repeats=True)

    def _follow(self, seeds: Seeds, is_wanted: Callable[[Seeds], Flags], are_repeats: bool) -> None:
        seeds = seeds[is_wanted(seeds)]
        for first in range(0, len(seeds), _BATCH):
            batch = seeds[first : first + _BATCH]
            while batch := batch[is_wanted(batch)]:
                if self._work_left < 0:
                    self.complete = False
                    return
                self._work_left -= _WORK_OF_A_TRY
                if len(holders := self._claims.holders(batch[:1])):
                    batch = batch[~self._claims.hold_by(holders[:1], batch)]
                    continue
                if found := self._grow(int(batch.a[0]), int(batch.b[0])):
                    if are_repeats and not self._repeats_left:
                        self.complete = False
                        return
                    self._repeats_left -= are_repeats
                    self._keep(found)
                batch = batch[1:]

    def _grow(self, i: int, j: int) -> Alignment | None:
        found = align(self._a, self._b, i, j)
        self._work_left -= len(found.marks)
        if is_passage(self._a, self._b, found, self._min_length):
            return found
        self._failures.add(found.a, found.b)
        return None

    def _keep(self, found: Alignment) -> None:
        self._found.append(found)
        a, b = spans_with_repeat(self._a, self._b, found, self._min_length)
        self._claims.add(a, b)
        self._work_left -= len(a) + len(b)
