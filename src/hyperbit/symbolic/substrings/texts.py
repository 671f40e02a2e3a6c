"""The two inputs as arrays of small numbers, and the way back to records and offsets."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np

from hyperbit.arrays import Integers
from hyperbit.core import kernels
from hyperbit.errors import ArgumentError, LimitError

MAX_LETTERS = 1 << 28
_UNKNOWN_BASES = re.compile("N{10,}")

Source: TypeAlias = str | Mapping[str, str]


class Sequences(dict[str, str]):
    """Biological sequences by name. A run of ten or more N is a gap, and matches nothing."""


@dataclass(frozen=True, eq=False)
class Text:
    """One input's records end to end, each followed by a letter that the other input lacks."""

    letters: Integers
    names: list[str | None]
    starts: list[int]
    """Where each record starts, and then where another would."""

    def __len__(self) -> int:
        return len(self.letters)

    def locate(self, position: int) -> tuple[str | None, int]:
        """Return the name of the record that holds a position, and the offset in it."""
        record = bisect_right(self.starts, position) - 1
        return self.names[record], position - self.starts[record]

    def split(self, position: int) -> tuple[Integers, Integers]:
        """Return the letters of a position's record: those before it, and the rest."""
        record = bisect_right(self.starts, position) - 1
        start, stop = self.starts[record], self.starts[record + 1] - 1
        return self.letters[start:position], self.letters[position:stop]


def number_texts(a: Source, b: Source) -> tuple[Text, Text]:
    """Return both inputs in one alphabet, in which 0 occurs only in `a` and 1 only in `b`."""
    records_a, records_b = _records("a", a), _records("b", b)
    pieces = [*records_a.values(), *records_b.values()]
    if (count := sum(map(len, pieces))) > MAX_LETTERS:
        raise LimitError(
            f"the texts have {count:,} characters together, and the limit is {MAX_LETTERS:,}. "
            "Compare them in parts."
        )
    letters, _ = kernels.number_letters("\n".join([*pieces, ""]))
    letters += 2
    middle = sum(len(text) + 1 for text in records_a.values())
    return (
        _text(records_a, letters[:middle], 0, isinstance(a, Sequences)),
        _text(records_b, letters[middle:], 1, isinstance(b, Sequences)),
    )


def _records(name: str, source: Source) -> Mapping[Any, str]:
    if isinstance(source, str):
        return {None: source}
    if isinstance(source, Mapping) and all(isinstance(text, str) for text in source.values()):
        return source
    raise ArgumentError(
        f"{name} must be a string or a mapping of names to strings, not this "
        f"{type(source).__name__}. Read or decode it first."
    )


def _text(records: Mapping[Any, str], letters: Integers, blank: int, has_gaps: bool) -> Text:
    starts = [0, *accumulate(len(text) + 1 for text in records.values())]
    letters[np.array(starts[1:], np.int64) - 1] = blank
    if has_gaps:
        for start, text in zip(starts, records.values(), strict=False):
            for gap in _UNKNOWN_BASES.finditer(text):
                letters[start + gap.start() : start + gap.end()] = blank
    return Text(letters, list(records), starts)
