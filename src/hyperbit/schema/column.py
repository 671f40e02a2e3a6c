"""One named column, read as numbers, text, labels or times."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np

from hyperbit.arrays import Array, Flags, Floats
from hyperbit.errors import DataError, quoted
from hyperbit.schema.cells import TIME, Distinct, as_cells, text_cells
from hyperbit.schema.dates import (
    NO_TIME,
    day_first_shown,
    has_no_set_order,
    parse_iso_times,
    parse_time,
)
from hyperbit.schema.frames import is_from_frame_library, series_cells
from hyperbit.schema.grid import ColumnGrid, Grid, Origin
from hyperbit.schema.kinds import Kind, infer_kind, lone_word
from hyperbit.schema.numbers import MISSING, TRUTH, is_number, parse_number, spell_cell

_YES_OR_NO = {"true": "yes", "false": "no"}


class Column:
    """The cells of one column. They have no type until they are asked for as one."""

    def __init__(self, name: str, grid: Grid, index: int, origin: Origin) -> None:
        self.name = name
        self._grid = grid
        self._index = index
        self._origin = origin

    def __len__(self) -> int:
        return len(self._grid)

    def where(self, row: int) -> str:
        """Return a cell's place as a message gives it."""
        source, unit, positions = self._origin[:3]
        position = row if positions is None else positions[row]
        return f"{source}, {unit} {position}, column {quoted(self.name)}"

    def kind(self) -> Kind:
        """Infer what the column holds. A few stray words among numbers raise; more warn."""
        if self._grid.is_numeric(self._index):
            return "number"
        if self._grid.plain_times(self._index) is not None:
            return "date"
        tally: Counter[str] = Counter()
        counts = np.bincount(self._distinct.codes).tolist()
        for cell, count in zip(self._texts, counts, strict=True):
            tally[cell] += count
        kind = infer_kind(tally)
        if kind == "number":
            self._parse_numbers()
        elif kind == "category" and (word := lone_word(tally)):
            warnings.warn(
                f"{self._origin.source}, column {quoted(self.name)}, is read as categories, since "
                f"{quoted(word)} is not a number. If it means a gap, leave those cells empty.",
                stacklevel=2,
            )
        return kind

    def texts(self) -> list[str]:
        """Return the cells as written, stripped and composed (NFC); "" for a gap."""
        return self._by_row(self._texts)

    def labels(self) -> list[str]:
        """As `texts`, with one spelling for each number: "3.0" is "3", but "007" is a code."""
        return self._by_row(map(self._label, self._texts))

    def categories(self) -> list[str]:
        """As `labels`, folded in case, width and spacing, with true as "yes" and false as "no"."""

        def category(cell: str) -> str:
            folded = " ".join(normalize("NFKC", self._label(cell).casefold()).split())
            return _YES_OR_NO.get(folded, folded)

        return self._by_row(map(category, self._texts))

    def numbers(self) -> Floats:
        """Return the cells as floats, NaN for a gap. A word or an infinity raises."""
        plain = self._grid.plain_numbers([self._index])
        values = self._parse_numbers() if plain is None else plain[:, 0]
        if (infinite := np.isinf(values)).any():
            raise self._error(
                int(infinite.argmax()), "is infinite. Give a finite number, or leave it empty."
            )
        return values

    def times(self) -> Array:
        """Return the cells as datetime64[us] in UTC, NaT for a gap."""
        if (times := self._grid.plain_times(self._index)) is not None:
            return times
        if (times := parse_iso_times(self._texts)) is not None:
            return times[self._distinct.codes]
        day_first = None
        if any(map(has_no_set_order, self._texts)):
            day_first = self._origin.habits.day_first(self.name)
        if day_first is None:
            day_first = day_first_shown(self._texts)

        def time(cell: str) -> int:
            microseconds = NO_TIME if cell.lower() in MISSING else parse_time(cell, day_first)
            if microseconds is None:
                raise ValueError("is not a date. Write it as 2024-03-31 or 2024-03-31 14:05:00.")
            return microseconds

        return self._convert(time, np.int64).view(TIME)

    def gaps(self) -> Flags:
        """Flag the empty cells, and those such as NA if the others are numbers."""
        present = {cell for cell in self._texts if cell.lower() not in MISSING}
        is_numeric = present and all(map(is_number, present))
        return self._convert(lambda cell: cell not in present if is_numeric else not cell, bool)

    @cached_property
    def _distinct(self) -> Distinct:
        return self._grid.distinct(self._index)

    @cached_property
    def _texts(self) -> list[str]:
        return [normalize("NFC", cell.strip("\0").strip()) for cell in self._distinct.cells]

    @cached_property
    def _marks(self) -> set[str]:
        return self._origin.habits.marks(self.name) or self._grid.marks(self._index)

    def _by_row(self, strings: Iterable[str]) -> list[str]:
        spread: list[str] = text_cells(list(strings))[self._distinct.codes].tolist()
        return spread

    def _label(self, cell: str) -> str:
        return spell_cell(cell, lambda: self._origin.habits.marks(self.name))

    def _parse_numbers(self) -> Floats:
        is_truth = all(cell.lower() in TRUTH or not cell for cell in self._texts)

        def number(cell: str) -> float:
            if is_truth and cell:
                return TRUTH[cell.lower()]
            value = parse_number(cell, lambda: self._marks)
            if value is None:
                raise ValueError(
                    "is not a number. Write the number alone, with no word or unit, or leave the "
                    "cell empty."
                )
            return value

        return self._convert(number, np.float64)

    def _convert(self, convert: Callable[[str], Any], dtype: type) -> Array:
        """Convert each distinct cell once. A ValueError's message says what is wrong with it."""
        values: list[Any] = []
        try:
            for cell in self._texts:
                values.append(convert(cell))
        except DataError:
            raise
        except ValueError as problem:
            row = int(np.argmax(self._distinct.codes == len(values)))
            raise self._error(row, str(problem)) from None
        return np.array(values, dtype)[self._distinct.codes]

    def _error(self, row: int, problem: str) -> DataError:
        cell = self._texts[self._distinct.codes[row]]
        return DataError(f"{self.where(row)}: {quoted(cell)} {problem}")


def as_column(values: Any, name: str) -> Column:
    """Return a list, a 1-D array or a pandas or Polars series as a column called `name`."""
    if isinstance(values, Column):
        return values
    cells = column_cells(values, name)
    return Column(name, ColumnGrid([cells], len(cells)), 0, Origin())


def column_cells(values: Any, name: str) -> Array:
    if is_from_frame_library(values) and (cells := series_cells(values, name)) is not None:
        return cells
    if hasattr(values, "__array__"):
        array = np.asanyarray(values)
        if array.shape[1:] not in ((), (1,)) or not array.ndim:
            raise DataError(f"{name} must have one value a row, but its shape is {array.shape}.")
        return as_cells((array if np.ma.isMA(array) else np.asarray(array)).reshape(-1), name)
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise DataError(
            f"{name} must be a list, an array or a series, not {type(values).__name__}."
        )
    return as_cells(list(values), name)
