"""Tables from a file's records: a header, then rows of its width, and no row lost unsaid."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, compress, repeat

import numpy as np

from hyperbit.errors import DataError, quoted
from hyperbit.limits import MAX_COLUMNS
from hyperbit.readers.header import HEAD_ROWS, Row, column_names, find_header, span
from hyperbit.readers.records import QUOTED_GAP, SEPARATOR, RecordGrid, Records
from hyperbit.schema.grid import Origin
from hyperbit.schema.habits import Habits
from hyperbit.schema.numbers import is_number
from hyperbit.schema.table import Table, check_width

_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt):?", re.I)
_NOTHING = SEPARATOR + " \t\u00a0"


def first_rows(records: Records) -> list[Row]:
    """Return the stripped cells of the rows that may hold the header."""
    cut = [row.split(SEPARATOR, MAX_COLUMNS + 1) for row in records.rows[:HEAD_ROWS]]
    return [list(map(str.strip, cells)) for cells in cut]


class Layout:
    """Where a file's header is and what it says."""

    def __init__(self, head: Records, expect: Sequence[str], source: str, unit: str) -> None:
        self._source = source
        self._unit = unit
        rows = first_rows(head)
        if not any(map(any, rows)):
            raise DataError(f"{source} is empty. It must start with a header of column names.")
        check_width(max(map(span, rows)), source)
        at = find_header(rows, expect)
        if at is None:
            raise DataError(
                f"{source} has no header: its first row is data. Add a row of column names on top."
            )
        self._header_line = int(head.lines[at])
        self._titles = [next(filter(None, row)) for row in rows[:at] if any(row)]
        self.names = column_names(rows[at], rows[at + 1 :], self._place(self._header_line))
        below = set(chain.from_iterable(rows[at + 1 : at + 2])) - {""}
        if below and not "".join(below).strip("-:"):
            raise DataError(
                f"{self._place(head.lines[at + 1])} holds only dashes, so it looks like a row of "
                "units. Delete it; if it is an example, write its gaps as NA."
            )

    def tables(self, blocks: Iterator[Records], habits: Habits) -> Iterator[Table]:
        """Yield a table for each block of the file, with a note on whatever is left out."""
        if self._titles:
            warnings.warn(
                f"{self._place(self._header_line)} is the header. What is above it is left out, "
                f"from {quoted(self._titles[0])} on.",
                stacklevel=2,
            )
        last = Records([], np.arange(0))
        first_empty, is_noted = None, False
        for block in blocks:
            records, empty_line = self._body(block)
            first_empty = first_empty or empty_line
            last = records if records.rows else last
            if first_empty and not is_noted and last.rows and first_empty < last.lines[-1]:
                is_noted = True
                warnings.warn(
                    f"{self._place(first_empty)} is empty. Rows like it are left out; to keep one "
                    "as a gap, write NA in it.",
                    stacklevel=2,
                )
            grid = RecordGrid(records.rows, len(self.names), habits.decimal_mark)
            yield Table(self.names, grid, Origin(self._source, self._unit, records.lines, habits))
        self._refuse_totals(last)

    def flat_cells(self, read: Callable[[], Iterator[Records]]) -> Iterator[list[str]]:
        """Yield the cells of each block, row after row."""
        for block in read():
            if rows := self._body(block)[0].rows:
                yield SEPARATOR.join(rows).split(SEPARATOR)

    def _place(self, line: int) -> str:
        return f"{self._source}, {self._unit} {line}"

    def _body(self, block: Records) -> tuple[Records, int | None]:
        """Return the rows with values, and the first line that may have been meant as all gaps."""
        start = np.searchsorted(block.lines, self._header_line, side="right")
        rows, lines = block.rows[start:], block.lines[start:]
        width = len(self.names)
        if QUOTED_GAP in rows and width > 1:
            rows = ["" if row == QUOTED_GAP else row for row in rows]
        filled = list(map(str.strip, rows, repeat(_NOTHING)))
        first_empty = None
        if not all(filled):
            empty = (at for at, row in enumerate(rows) if not filled[at])
            meant = (int(lines[at]) for at in empty if width == 1 or SEPARATOR in rows[at])
            first_empty = next(meant, None)
            rows, lines = list(compress(rows, filled)), lines[list(map(bool, filled))]
        if width == 1:
            rows = ["" if row == QUOTED_GAP else row for row in rows]
        separators = np.fromiter(map(str.count, rows, repeat(SEPARATOR)), np.intp, len(rows))
        for at in np.flatnonzero(separators != width - 1).tolist():
            rows[at] = self._trimmed(rows[at], lines[at])
        return Records(rows, lines), first_empty

    def _trimmed(self, row: str, line: int) -> str:
        """Return a row without empty cells past the header's. Any other misfit raises."""
        width = len(self.names)
        cells = row.split(SEPARATOR, width)
        if len(cells) > width and not cells[-1].strip(_NOTHING):
            return SEPARATOR.join(cells[:-1])
        count = row.count(SEPARATOR) + 1
        advice = (
            "Give it a cell for each column, or delete it."
            if count < width
            else "Name every column, and put quotes round any cell that holds the separator."
        )
        raise DataError(
            f"{self._place(line)} has {count:,} cell{'s' * (count > 1)}, but the header in "
            f"{self._unit} {self._header_line} has {width:,}. {advice}"
        )

    def _refuse_totals(self, last: Records) -> None:
        if len(last.rows) < 3:
            return
        word, *rest = map(str.strip, last.rows[-1].strip().split(SEPARATOR))
        is_total = _TOTAL.fullmatch(word) and rest and all(map(is_number, filter(None, rest)))
        if is_total and not any(word in row for row in last.rows[:-1]):
            raise DataError(
                f"{self._place(last.lines[-1])} starts with {quoted(word)}, so it looks like a row "
                "of totals and not an example. Delete it; if it is an example, move it up."
            )


def tables_from(
    read: Callable[[], Iterator[Records]], expect: Sequence[str], source: str, *, again: bool
) -> Iterator[Table]:
    """Yield a text file's tables. Unless it can be read `again`, its start shows its habits."""
    blocks = read()
    head = next(blocks)
    layout = Layout(head, expect, source, "line")
    cells = partial(layout.flat_cells, read if again else partial(iter, [head]))
    yield from layout.tables(chain([head], blocks), Habits(layout.names, cells))
