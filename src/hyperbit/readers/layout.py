"""Tables from a file's records: a header, then rows of its width, and no row lost unsaid."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain

from hyperbit.errors import DataError, quoted
from hyperbit.readers.header import column_names, find_header, span
from hyperbit.readers.record_grid import RecordGrid
from hyperbit.readers.records import Quoting, Records
from hyperbit.schema.grid import Origin
from hyperbit.schema.habits import Habits
from hyperbit.schema.numbers import is_number
from hyperbit.schema.table import Table, check_width

_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt):?", re.I)


class Layout:
    """Where a file's header is and what it says."""

    def __init__(self, head: Records, expect: Sequence[str], source: str, unit: str) -> None:
        self._source = source
        self._unit = unit
        rows = head.head()
        if not any(map(any, rows)):
            raise DataError(f"{source} is empty. It must start with a header of column names.")
        check_width(max(map(span, rows)), source)
        at = find_header(rows, expect)
        if at is None:
            raise DataError(
                f"{source} has no header: its first row is data. Add a row of column names on top."
            )
        self._header_line = int(head.rows["line"][at])
        self._titles = [next(filter(None, row)) for row in rows[:at] if any(row)]
        self.names = column_names(rows[at], rows[at + 1 :], self._place(self._header_line))
        below = set(chain.from_iterable(rows[at + 1 : at + 2])) - {""}
        if below and not "".join(below).strip("-:"):
            raise DataError(
                f"{self._place(head.rows['line'][at + 1])} holds only dashes, so it looks like "
                "a row of units. Delete it; if it is an example, write its gaps as NA."
            )

    def tables(self, blocks: Iterator[Records], habits: Habits) -> Iterator[Table]:
        """Yield a table for each block of the file, with a note on whatever is left out."""
        if self._titles:
            warnings.warn(
                f"{self._place(self._header_line)} is the header. What is above it is left out, "
                f"from {quoted(self._titles[0])} on.",
                stacklevel=2,
            )
        last, first_empty, is_noted = None, None, False
        for block in blocks:
            records, empty_line = self._body(block)
            lines = records.rows["line"].copy()
            first_empty = first_empty or empty_line
            if records:
                last = records
                if first_empty and not is_noted and first_empty < lines[-1]:
                    is_noted = True
                    warnings.warn(
                        f"{self._place(first_empty)} is empty. Rows like it are left out; to keep "
                        "one as a gap, write NA in it.",
                        stacklevel=2,
                    )
            grid = RecordGrid.of(records, len(self.names), habits)
            yield Table(self.names, grid, Origin(self._source, self._unit, lines, habits))
        if last:
            self._refuse_totals(last)

    def grids(self, read: Callable[[], Iterator[Records]]) -> Iterator[RecordGrid]:
        """Yield the cells of each block, for `Habits` to look at."""
        return (RecordGrid.of(self._body(block)[0], len(self.names), Habits()) for block in read())

    def _place(self, line: int) -> str:
        return f"{self._source}, {self._unit} {line}"

    def _body(self, block: Records) -> tuple[Records, int | None]:
        """Return the rows with values, and the first line that may have been meant as all gaps."""
        width = len(self.names)
        records = block[block.rows["line"].searchsorted(self._header_line, side="right") :]
        is_kept, first_empty = records.rows["span"] > 0, None
        if width == 1:  # a lone "" is how such a table tells a gap from a blank line
            is_kept |= records.rows["quoting"] == Quoting.QUOTED
        if not is_kept.all():
            meant = records.rows["line"][~is_kept & (records.rows["count"] >= min(width, 2))]
            records, first_empty = records[is_kept], int(meant[0]) if len(meant) else None
        is_misfit = (records.rows["count"] < width) | (records.rows["span"] > width)
        if is_misfit.any():
            misfit = records.rows[is_misfit.argmax()]
            raise self._misfit(misfit["line"], int(misfit["count"]))
        return records, first_empty

    def _misfit(self, line: int, count: int) -> DataError:
        advice = (
            "Give it a cell for each column, or delete it."
            if count < len(self.names)
            else "Name every column, and put quotes round any cell that holds the separator."
        )
        return DataError(
            f"{self._place(line)} has {count:,} cell{'s' * (count > 1)}, but the header in "
            f"{self._unit} {self._header_line} has {len(self.names):,}. {advice}"
        )

    def _refuse_totals(self, last: Records) -> None:
        word, *rest = last.cells(-1, len(self.names))
        is_total = _TOTAL.fullmatch(word) and rest and all(map(is_number, filter(None, rest)))
        if not is_total or len(last) < 3:
            return
        if word not in map(str.strip, RecordGrid.of(last[:-1], 1, Habits()).distinct(0).cells):
            raise DataError(
                f"{self._place(last.rows['line'][-1])} starts with {quoted(word)}, so it looks "
                "like a row of totals. Delete it; if it is an example, move it up."
            )


def tables_from(
    read: Callable[[], Iterator[Records]], expect: Sequence[str], source: str, *, again: bool
) -> Iterator[Table]:
    """Yield a text file's tables. Unless it can be read `again`, its start shows its habits."""
    blocks = read()
    head = next(blocks)
    layout = Layout(head, expect, source, "line")
    grids = partial(layout.grids, read if again else partial(iter, [head]))
    doubt = (
        f"{source} has semicolons, and no number that shows its decimal mark. Those like 1.234 are "
        "read as decimals; if the point groups thousands, remove it."
    )
    habits = Habits(layout.names, grids, doubt if head.delimiter == ";" else "")
    yield from layout.tables(chain([head], blocks), habits)
