"""Rows kept as one string each, and cut into numbers or text only when those are asked for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from hyperbit.arrays import Array, Floats, Integers
from hyperbit.schema.cells import text_cells
from hyperbit.schema.grid import Grid, Rows
from hyperbit.schema.numbers import MISSING, DecimalMark

SEPARATOR = "\x1f"
"""Stands between a record's cells, which are then free of quotes."""
QUOTED_GAP = "\r"
"""The record of a lone "", which is how a table of one column tells a gap from a blank line."""

_PROBED_ROWS = 16
_CELLS_AT_ONCE = 1 << 18
_COLUMNS_CUT_SINGLY = 4
_MARKED = re.compile(SEPARATOR + r" *+[+-]?\d*+[.,]\d")
_NUMBER = re.compile(r" *[+-]?[.,]?\d[\d.,]*(?:[eE][+-]?\d+)? *", re.A)


class Records(NamedTuple):
    """Some rows of a file, and the line that each starts on."""

    rows: list[str]
    lines: Integers


def as_record(cells: Iterable[str]) -> str:
    return SEPARATOR.join([cell.replace(SEPARATOR, " ") for cell in cells])


class RecordGrid(Grid):
    """Records of `width` cells each."""

    def __init__(self, rows: list[str], width: int, decimal_mark: DecimalMark) -> None:
        self._rows = rows
        self._width = width
        self._decimal_mark = decimal_mark
        self._columns: dict[int, Array] = {}

    def __len__(self) -> int:
        return len(self._rows)

    def cells(self, index: int) -> Array:
        if index not in self._columns:
            self._columns = self._columns | self._cut(self._companions(index))
        return self._columns[index]

    def take(self, rows: Rows) -> Grid:
        if isinstance(rows, slice):
            return RecordGrid(self._rows[rows], self._width, self._decimal_mark)
        taken = [self._rows[row] for row in rows.tolist()]
        return RecordGrid(taken, self._width, self._decimal_mark)

    def joined(self, others: Sequence[Grid]) -> Grid | None:
        alike = [
            grid
            for grid in (self, *others)
            if isinstance(grid, RecordGrid)
            and (grid._width, grid._decimal_mark) == (self._width, self._decimal_mark)
        ]
        if len(alike) <= len(others):
            return None
        rows = list(chain.from_iterable(grid._rows for grid in alike))
        return RecordGrid(rows, self._width, self._decimal_mark)

    def is_numeric(self, index: int) -> bool:
        return index in self._numeric and self._matrix is not None

    def plain_numbers(self, indices: slice | list[int]) -> Floats | None:
        wanted = range(self._width)[indices] if isinstance(indices, slice) else indices
        if not all(index in self._numeric for index in wanted) or self._matrix is None:
            return None
        return self._matrix.take([self._numeric[index] for index in wanted], axis=1)

    @cached_property
    def _numeric(self) -> dict[int, int]:
        """The columns that a few rows show to be numbers, each with its place in `_matrix`."""
        probed = self._rows[:: len(self._rows) // _PROBED_ROWS + 1]
        numeric: dict[int, int] = {}
        for index, cells in enumerate(zip(*(row.split(SEPARATOR) for row in probed), strict=True)):
            present = [cell for cell in cells if cell.strip().lower() not in MISSING]
            if present and all(map(_NUMBER.fullmatch, present)):
                numeric[index] = len(numeric)
        return numeric

    @cached_property
    def _matrix(self) -> Floats | None:
        """The numeric columns through NumPy's parser, or None if some cell needs more care."""
        matrix = np.empty((len(self), len(self._numeric)))
        start = 0
        for rows in self._chunks():
            if _MARKED.search(SEPARATOR.join(["", *rows])) and self._decimal_mark() == ",":
                # A point may group thousands here, so it must not pass as a plain number.
                rows = [row.replace(".", "_").replace(",", ".") for row in rows]
            values = _parse(rows, list(self._numeric))
            if values is None:
                values = _parse(_with_gaps_as_nan(rows), list(self._numeric))
            if values is None:
                return None
            matrix[start : start + len(rows)] = values
            start += len(rows)
        return matrix

    def _chunks(self) -> Iterator[list[str]]:
        step = _CELLS_AT_ONCE // self._width + 1
        return (self._rows[start : start + step] for start in range(0, len(self), step))

    def _companions(self, index: int) -> list[int]:
        """Return the columns to cut out in the same pass as this one."""
        if index not in self._numeric:
            return [other for other in range(self._width) if other not in self._numeric]
        if len(self._columns.keys() & self._numeric.keys()) < _COLUMNS_CUT_SINGLY:
            return [index]
        return list(self._numeric)

    def _cut(self, indices: list[int]) -> dict[int, Array]:
        if len(indices) == 1 and self._width > 4:
            return {indices[0]: text_cells(self._cut_one(indices[0]))}
        columns: dict[int, list[str]] = {index: [] for index in indices}
        for rows in self._chunks():
            cells = SEPARATOR.join(rows).split(SEPARATOR)
            for index, column in columns.items():
                column += cells[index :: self._width]
        return {index: text_cells(column) for index, column in columns.items()}

    def _cut_one(self, index: int) -> list[str]:
        from_end = self._width - index
        if index < from_end:
            return [row.split(SEPARATOR, index + 1)[index] for row in self._rows]
        return [row.rsplit(SEPARATOR, from_end)[1] for row in self._rows]


def _parse(rows: list[str], indices: list[int]) -> Floats | None:
    if not all(rows):  # NumPy would skip a gap that is a row's only cell
        return None
    try:
        return np.loadtxt(rows, delimiter=SEPARATOR, usecols=indices, comments=None, ndmin=2)
    except ValueError:
        return None


def _with_gaps_as_nan(rows: list[str]) -> list[str]:
    words = "|".join(map(re.escape, sorted(MISSING)))
    gap = re.compile(f"{SEPARATOR}(?!-?[0-9]) *+(?i:{words}) *+(?={SEPARATOR})")
    return [gap.sub(f"{SEPARATOR}nan", f"{SEPARATOR}{row}{SEPARATOR}")[1:-1] for row in rows]
