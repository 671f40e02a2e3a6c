"""Which stretches of the two texts the alignments found so far account for."""

import numpy as np

from hyperbit.arrays import Flags, Integers
from hyperbit.symbolic.substrings.seeds import Seeds


class _Spans:
    """Numbered spans of one text. Span 0 is empty, and stands for none."""

    def __init__(self, size: int) -> None:
        self.longest_at = np.zeros(size, np.int32)
        self._ends = np.zeros((2, 64), np.int32)
        self.count = 1

    def add(self, span: range) -> None:
        if self.count == self._ends.shape[1]:
            self._ends = np.pad(self._ends, ((0, 0), (0, self.count)))
        self._ends[:, self.count] = span.start, span.stop
        owners = self.longest_at[span.start : span.stop]
        starts, stops = self._ends
        owners[stops[owners] - starts[owners] < len(span)] = self.count
        self.count += 1

    def hold(self, numbers: Integers | slice, starts: Integers, lengths: Integers) -> Flags:
        """Whether each of these spans holds the stretch that goes with it."""
        held: Flags = self._ends[0][numbers] <= starts
        held &= starts + lengths <= self._ends[1][numbers]
        return held

    def cover(self, starts: Integers, lengths: Integers) -> Flags:
        return self.hold(self.longest_at[starts], starts, lengths)


class Claims:
    """Each claim is a span of a together with a span of b."""

    def __init__(self, size_a: int, size_b: int) -> None:
        self._a, self._b = _Spans(size_a), _Spans(size_b)

    def add(self, a: range, b: range) -> None:
        self._a.add(a)
        self._b.add(b)

    def are_free(self, seeds: Seeds) -> Flags:
        """Whether each seed's middle is unclaimed in both texts."""
        half = seeds.lengths // 2
        free: Flags = (self._a.longest_at[seeds.a + half] | self._b.longest_at[seeds.b + half]) == 0
        return free

    def cover(self, seeds: Seeds) -> tuple[Flags, Flags]:
        """Whether each seed is within some claim in a, and whether it is within some in b."""
        return self._a.cover(seeds.a, seeds.lengths), self._b.cover(seeds.b, seeds.lengths)

    def hold(self, seeds: Seeds) -> Flags:
        """Whether the longest claim at either place of each seed holds it in both texts."""
        by_a = self.hold_by(self._a.longest_at[seeds.a], seeds)
        return by_a | self.hold_by(self._b.longest_at[seeds.b], seeds)

    def hold_by(self, numbers: Integers | slice, seeds: Seeds) -> Flags:
        in_a = self._a.hold(numbers, seeds.a, seeds.lengths)
        return in_a & self._b.hold(numbers, seeds.b, seeds.lengths)

    def holders(self, seed: Seeds) -> Integers:
        """Return all the claims that hold one seed. `hold` is quicker, and may overlook some."""
        return np.flatnonzero(self.hold_by(slice(self._a.count), seed))

    def hold_ranges(self, ends_a: Integers, ends_b: Integers, length: int) -> Flags:
        """Whether one claim holds all stretches of `length` from a first place to a last."""
        numbers = self._a.longest_at[ends_a[0]]
        in_a = self._a.hold(numbers, ends_a[0], ends_a[1] - ends_a[0] + length)
        return in_a & self._b.hold(numbers, ends_b[0], ends_b[1] - ends_b[0] + length)
