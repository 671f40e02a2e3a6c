"""Where the characters decide: alignments, and whether chance explains one."""

import math
from dataclasses import dataclass

import numpy as np

from hyperbit import _native
from hyperbit.arrays import Integers
from hyperbit.symbolic.substrings.texts import Text

FALSE_PASSAGE_RATE = 1e-6
# An alignment earns 2 for a pair of letters, so it grows while under a quarter of it is edits.
_EDIT_PENALTY = 8
_PATIENCE = 24  # about the longest run of edits that is bridged
# However few letters a text uses, a long stretch that is nearly all alike is a passage.
_MOST_CHANCE_AGREEMENT = 0.5


@dataclass(frozen=True)
class Alignment:
    """Spans of two texts, with a mark a column: = alike, X unlike, D only in a, I only in b."""

    a: range
    b: range
    marks: str

    @property
    def score(self) -> int:
        return len(self.a) + len(self.b) - _EDIT_PENALTY * (len(self.marks) - self.marks.count("="))


def align(a: Text, b: Text, i: int, j: int, *, exact: bool = False) -> Alignment:
    """Return the alignment that grows both ways from a[i] and b[j], within their records."""
    patience = 0 if exact else _PATIENCE
    (a_before, a_after), (b_before, b_after) = a.split(i), b.split(j)
    before = _native.extend(a_before, b_before, True, _EDIT_PENALTY, patience)
    after = _native.extend(a_after, b_after, False, _EDIT_PENALTY, patience)
    return Alignment(
        range(i - len(before) + before.count("I"), i + len(after) - after.count("I")),
        range(j - len(before) + before.count("D"), j + len(after) - after.count("D")),
        before + after,
    )


def is_passage(a: Text, b: Text, found: Alignment, min_length: int) -> bool:
    """Whether an alignment is long enough, and holds so long an exact run or beats chance."""
    if min(len(found.a), len(found.b)) < min_length:
        return False
    if "=" * min_length in found.marks:
        return True
    agreement = _chance_agreement(letters_in(a, found.a), letters_in(b, found.b))
    places = math.log(len(a) * len(b))
    return places + _log_chance(found.marks, agreement) < math.log(FALSE_PASSAGE_RATE)


def letters_in(text: Text, span: range) -> Integers:
    return text.letters[span.start : span.stop]


def _chance_agreement(a: Integers, b: Integers) -> float:
    size = int(max(a.max(), b.max())) + 1
    alike = int(np.bincount(a, minlength=size) @ np.bincount(b, minlength=size))
    return min(alike / (len(a) * len(b)), _MOST_CHANCE_AGREEMENT)


def _log_chance(marks: str, agreement: float) -> float:
    """Bound the chance that random letters align with so many of each mark, in any order."""
    alike, unlike = marks.count("="), marks.count("X")
    gaps = len(marks) - alike - unlike
    orders = math.lgamma(len(marks) + 1) - sum(math.lgamma(n + 1) for n in (alike, unlike, gaps))
    return (
        orders + gaps * math.log(2) + alike * math.log(agreement) + unlike * math.log1p(-agreement)
    )
