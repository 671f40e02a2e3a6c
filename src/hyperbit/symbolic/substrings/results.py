"""What `match` returns."""

import re
from dataclasses import dataclass, field

_RUN = re.compile("=+|X+|D+|I+")


@dataclass(frozen=True)
class Passage:
    """a[a : a + length] and b[b : b + b_length], in the named records if there are any."""

    a: int
    b: int
    length: int
    b_length: int
    identity: float
    """The share of the alignment's columns that are alike."""
    a_record: str | None
    b_record: str | None
    reverse: bool
    """Whether it is the reverse complement of the span of b that aligns."""
    marks: str = field(repr=False)
    """One mark a column: = alike, X unlike, D only in a, I only in b."""

    @property
    def cigar(self) -> str:
        """The marks as runs, as in 57=1X12=."""
        return _RUN.sub(lambda run: f"{len(run[0])}{run[0][0]}", self.marks)


@dataclass(frozen=True)
class Matches:
    longest: Passage | None
    """A longest exact common substring, however short. None if no character is shared."""
    matches: tuple[Passage, ...]
    """The shared passages, best first."""
    complete: bool
    """False if the texts repeat so much that the list was cut."""
