"""Text as the bundle of its n-grams."""

import functools
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hyperbit.arrays import Integers, Words
from hyperbit.core import kernels
from hyperbit.core.algebra import permute
from hyperbit.core.hypervectors import Hypervectors
from hyperbit.core.space import Space
from hyperbit.errors import DataError, LimitError, quoted, whole_number
from hyperbit.limits import MAX_GRAM_TABLE_BYTES, MAX_NGRAM

_LETTERS_PER_CALL = 1 << 22


@dataclass(frozen=True)
class NgramEncoder:
    """Encodes "abc" as permute(a, 2) ^ permute(b, 1) ^ c, and a text as the majority of its grams.

    A letter is a code point after NFC normalisation, and its vector is `space[letter]`. A text
    shorter than `n` is filled up with spaces. One fixed vector, `tie`, joins an even count.

    With `fold`, letter case and the kind of white space do not matter, and a text is stripped and
    then given one space at each end, so that its first and last words look like any other.
    """

    space: Space
    n: int = 3
    fold: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", whole_number("n", self.n, 1, MAX_NGRAM))

    @functools.cached_property
    def tie(self) -> Hypervectors:
        return self.space.random(1, "tie")[0]

    def encode(self, texts: str | Iterable[str]) -> Hypervectors:
        """Return one vector for a string, or a batch for several."""
        if isinstance(texts, str):
            return self.encode([texts])[0]
        prepared = self._prepare(list(texts))
        starts = np.zeros(len(prepared) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, prepared), np.int64, len(prepared)), out=starts[1:])
        out = kernels.aligned_zeros((len(prepared), kernels.word_count(self.space.dim)))
        first = 0
        while first < len(prepared):
            last = min(int(starts.searchsorted(starts[first] + _LETTERS_PER_CALL)), len(prepared))
            letters, alphabet = self._number_letters(prepared[first:last])
            last = int(starts.searchsorted(starts[first] + len(letters)))
            local_starts = starts[first : last + 1] - starts[first]
            table = self._table(alphabet)
            kernels.majority(table, letters, local_starts, self.tie.words[0], out[first:last])
            first = last
        return Hypervectors(out, self.space.dim)

    def _number_letters(self, texts: list[str]) -> tuple[Integers, str]:
        """Number the letters of the texts, or of the first ones if their table would be huge."""
        letters, alphabet = kernels.number_letters("".join(texts))
        most = MAX_GRAM_TABLE_BYTES // (8 * kernels.word_count(self.space.dim) * self.n)
        if len(alphabet) <= most:
            return letters, alphabet
        if len(texts) == 1:
            raise LimitError(
                f"a text has {len(alphabet):,} different letters, and at this dim and length of "
                f"gram the limit is {most:,}. Use a smaller dim, or split the text."
            )
        return self._number_letters(texts[: len(texts) // 2])

    def _prepare(self, texts: list[str]) -> list[str]:
        normalize, n = unicodedata.normalize, self.n
        try:
            if self.fold:
                return [f" {normalize('NFC', text).strip()} ".ljust(n) for text in texts]
            return [normalize("NFC", text).ljust(n) for text in texts]
        except TypeError as error:
            row, stray = next(pair for pair in enumerate(texts) if not isinstance(pair[1], str))
            raise DataError(f"text {row} is {quoted(stray)}, which is not a string.") from error

    def _table(self, alphabet: str) -> Words:
        letters = self.space[map(fold_letter, alphabet) if self.fold else list(alphabet)]
        return kernels.gram_table([permute(letters, k).words for k in reversed(range(self.n))])


def fold_letter(letter: str) -> str:
    """Return a letter without its case, or a plain space. One letter always gives one letter."""
    folded = " " if letter.isspace() else letter.casefold()
    return folded if len(folded) == 1 else letter.lower()[0]
