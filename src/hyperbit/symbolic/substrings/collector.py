"""Grows seeds into passages, merges those of a repeat, and bounds the work and the list."""

from collections.abc import Callable

import numpy as np

from hyperbit.arrays import Flags, Integers
from hyperbit.symbolic.substrings.alignment import Alignment, align, is_passage, letters_in
from hyperbit.symbolic.substrings.pairing import Pairs
from hyperbit.symbolic.substrings.seeds import Seeds
from hyperbit.symbolic.substrings.texts import Text

_BATCH = 256
# Work is counted in letters aligned.
_WORK_OF_A_TRY = 2000
_WORK_A_LETTER = 32
_SPARE_WORK = 20_000_000


class _Claims:
    """The span of one text that each passage accounts for. Passage 0 stands for none."""

    def __init__(self, size: int) -> None:
        self.owners = np.zeros(size, np.int32)
        """The longest claim on each letter."""
        self._spans = np.zeros((2, 64), np.int32)
        self._count = 1

    def add(self, span: range) -> None:
        if self._count == self._spans.shape[1]:
            self._spans = np.pad(self._spans, ((0, 0), (0, self._count)))
        self._spans[:, self._count] = span.start, span.stop
        owners = self.owners[span.start : span.stop]
        starts, stops = self._spans
        owners[stops[owners] - starts[owners] < len(span)] = self._count
        self._count += 1

    def is_free(self, starts: Integers, lengths: Integers) -> Flags:
        free: Flags = (self.owners[starts] | self.owners[starts + lengths - 1]) == 0
        return free

    def holds(self, passages: Integers, starts: Integers, lengths: Integers) -> Flags:
        """Whether each passage's claim holds the stretch that goes with it."""
        return (self._spans[0][passages] <= starts) & (starts + lengths <= self._spans[1][passages])

    def is_held(self, starts: Integers, lengths: Integers) -> Flags:
        return self.holds(self.owners[starts], starts, lengths)

    def holders(self, start: int, length: int) -> Flags:
        return (self._spans[0] <= start) & (start + length <= self._spans[1])


class Collector:
    """The passages found so far. `complete` turns false when a seed has to be passed over."""

    def __init__(self, a: Text, b: Text, min_length: int, max_repeats: int) -> None:
        self.complete = True
        self._a, self._b, self._min_length = a, b, min_length
        self._claims_a, self._claims_b = _Claims(len(a)), _Claims(len(b))
        self._found: list[Alignment] = []
        self._failed: set[tuple[int, int]] = set()
        self._repeats_left = max_repeats
        self._work_left = 0
        self.renew_budget()

    def renew_budget(self) -> None:
        self._work_left = _SPARE_WORK + _WORK_A_LETTER * (len(self._a) + len(self._b))

    def add_new(self, seeds: Seeds) -> None:
        """Follow the seeds that are rare, and are in no passage yet in either text."""
        self._follow(seeds[~seeds.crowded], self._is_new, are_repeats=False)

    def add_repeats(self, seeds: Seeds) -> None:
        """Follow the other seeds: first those that account for more of a text, then the rest."""
        self._follow(seeds, self._adds_text, are_repeats=True)
        self._follow(seeds[~seeds.crowded], lambda some: ~self.is_known(some), are_repeats=True)

    def add_exact(self, run: Alignment) -> None:
        """Add the passage around an exact run, whatever the limits."""
        self._grow(run.a.start, run.b.start, len(run.a))

    def is_known(self, seeds: Seeds) -> Flags:
        """Whether the longest passage at each seed holds it in both texts."""
        return self._in_one_passage(seeds.a, seeds.lengths, seeds.b, seeds.lengths)

    def check_crowds(self, pairs: Pairs) -> None:
        """Note that pairs are missing, unless one passage holds all the places of a crowded key."""
        (first_a, last_a), (first_b, last_b) = pairs.crowd_a, pairs.crowd_b
        lengths_a, lengths_b = (
            last_a - first_a + self._min_length,
            last_b - first_b + self._min_length,
        )
        self.complete &= bool(self._in_one_passage(first_a, lengths_a, first_b, lengths_b).all())

    def passages(self) -> list[Alignment]:
        """Return the passages, best first, less those that only realign a better one's letters."""
        kept: list[Alignment] = []
        listed_a, listed_b = np.zeros(len(self._a), bool), np.zeros(len(self._b), bool)
        for found in sorted(self._found, key=lambda found: -found.score):
            in_a = listed_a[found.a.start : found.a.stop]
            in_b = listed_b[found.b.start : found.b.stop]
            if not (in_a.all() and in_b.all() and any(_overlap(found, other) for other in kept)):
                kept.append(found)
                in_a[:] = in_b[:] = True
        return kept

    def _is_new(self, seeds: Seeds) -> Flags:
        free_a = self._claims_a.is_free(seeds.a, seeds.lengths)
        return free_a & self._claims_b.is_free(seeds.b, seeds.lengths)

    def _adds_text(self, seeds: Seeds) -> Flags:
        held_a = self._claims_a.is_held(seeds.a, seeds.lengths)
        return ~(held_a & self._claims_b.is_held(seeds.b, seeds.lengths))

    def _in_one_passage(
        self, a: Integers, lengths_a: Integers, b: Integers, lengths_b: Integers
    ) -> Flags:
        passages = self._claims_a.owners[a]
        held_a = self._claims_a.holds(passages, a, lengths_a)
        return held_a & self._claims_b.holds(passages, b, lengths_b)

    def _follow(self, seeds: Seeds, is_wanted: Callable[[Seeds], Flags], are_repeats: bool) -> None:
        seeds = seeds[is_wanted(seeds)]
        for first in range(0, len(seeds), _BATCH):
            batch = seeds[first : first + _BATCH]
            while batch := batch[is_wanted(batch)]:
                tried = 0
                for i, j, length in zip(batch.a, batch.b, batch.lengths, strict=True):
                    if self._work_left < 0 or (are_repeats and self._repeats_left <= 0):
                        self.complete = False
                        return
                    tried += 1
                    if self._grow(int(i), int(j), int(length)):
                        self._repeats_left -= are_repeats
                        break
                batch = batch[tried:]

    def _grow(self, i: int, j: int, length: int) -> bool:
        """Try one seed, and return whether it gave a passage."""
        self._work_left -= _WORK_OF_A_TRY // 10
        neighbourhood = (j - i, i // 16)
        if length < self._min_length and neighbourhood in self._failed:
            return False
        if (self._claims_a.holders(i, length) & self._claims_b.holders(j, length)).any():
            return False
        found = align(self._a, self._b, i, j)
        self._work_left -= _WORK_OF_A_TRY + len(found.marks)
        if not is_passage(self._a, self._b, found, self._min_length):
            self._failed.add(neighbourhood)
            return False
        self._found.append(found)
        run = align(self._a, self._b, i, j, exact=True)
        period = _period(letters_in(self._a, run.a)) if len(run.a) >= self._min_length else 0
        for text, claims, span, start in (
            (self._a, self._claims_a, found.a, run.a.start),
            (self._b, self._claims_b, found.b, run.b.start),
        ):
            claim = _with_repeat(text, span, start, period) if period else span
            claims.add(claim)
            self._work_left -= len(claim)
        return True


def _period(letters: Integers) -> int:
    """Return the length of the unit of which these letters are two or more copies, or 0."""
    data, width = letters.tobytes(), letters.itemsize
    shift = data.find(data[: (len(letters) + 1) // 2 * width], width)
    return (
        shift // width if shift > 0 and not shift % width and data[shift:] == data[:-shift] else 0
    )


def _with_repeat(text: Text, span: range, start: int, period: int) -> range:
    """Widen a span to all of the back-to-back repeat that `start` is in."""
    repeat = align(text, text, start, start + period, exact=True)
    return range(min(span.start, repeat.a.start), max(span.stop, repeat.b.stop))


def _overlap(one: Alignment, other: Alignment) -> bool:
    return all(
        x.start < y.stop and y.start < x.stop for x, y in ((one.a, other.a), (one.b, other.b))
    )
