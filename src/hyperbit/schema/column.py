"""One named column, read as numbers, text, labels or times."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar
from unicodedata import normalize

import numpy as np

from hyperbit.arrays import Array, Flags, Floats
from hyperbit.errors import DataError, quoted
from hyperbit.schema.cells import TIME, as_cells, as_strings
from hyperbit.schema.dates import NO_TIME, day_first_shown, needs_order, parse_iso_times, parse_time
from hyperbit.schema.frames import is_from_frame_library, series_cells
from hyperbit.schema.grid import ColumnGrid, Grid, Origin
from hyperbit.schema.kinds import Kind, infer_kind
from hyperbit.schema.numbers import MISSING, TRUTH, is_number, parse_number, spell_cell

_Value = TypeVar("_Value")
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
        """Infer what the column holds. A few stray words among numbers raise."""
        if self._grid.is_numeric(self._index):
            return "number"
        if self._grid.cells(self._index).dtype.kind == "M":
            return "date"
        kind = infer_kind(self.texts())
        if kind == "number":
            self._parse_numbers()
        return kind

    def texts(self) -> list[str]:
        """Return the cells as written, stripped and composed (NFC); "" for a gap."""
        return [normalize("NFC", cell.strip()) for cell in self._strings()]

    def labels(self) -> list[str]:
        """As `texts`, with one spelling for each number: "3.0" is "3", but "007" is a code."""
        return self._convert(self._label, self._strings())

    def categories(self) -> list[str]:
        """As `labels`, folded in case, width and spacing, with true as "yes" and false as "no"."""

        def category(cell: str) -> str:
            folded = " ".join(normalize("NFKC", self._label(cell).casefold()).split())
            return _YES_OR_NO.get(folded, folded)

        return self._convert(category, self._strings())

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
        cells = self._grid.cells(self._index)
        if cells.dtype.kind == "M":
            return cells.copy()
        texts = self.texts()
        if (times := parse_iso_times(texts)) is not None:
            return times
        day_first = day_first_shown(texts)
        if day_first is None and any(map(needs_order, texts)):
            day_first = self._origin.habits.day_first(self.name)

        def time(cell: str) -> int:
            microseconds = NO_TIME if cell.lower() in MISSING else parse_time(cell, day_first)
            if microseconds is None:
                raise ValueError("is not a date. Write it as 2024-03-31 or 2024-03-31 14:05:00.")
            return microseconds

        return np.array(self._convert(time, texts), np.int64).view(TIME)

    def gaps(self) -> Flags:
        """Flag the empty cells, and those such as NA if the others are numbers."""
        texts = self.texts()
        present = {cell for cell in set(texts) if cell.lower() not in MISSING}
        if present and all(map(is_number, present)):
            return np.array([cell not in present for cell in texts], bool)
        return np.array([not cell for cell in texts], bool)

    def _strings(self) -> list[str]:
        return as_strings(self._grid.cells(self._index))

    def _label(self, cell: str) -> str:
        return spell_cell(normalize("NFC", cell.strip()), self._origin.habits.decimal_mark)

    def _parse_numbers(self) -> Floats:
        texts = self.texts()
        is_truth = all(cell.lower() in TRUTH or not cell for cell in texts)
        mark = self._origin.habits.decimal_mark

        def number(cell: str) -> float:
            value = TRUTH[cell.lower()] if is_truth and cell else parse_number(cell, mark)
            if value is None:
                raise ValueError(
                    "is not a number. Write the number alone, with no word or unit, or leave the "
                    "cell empty."
                )
            return value

        return np.array(self._convert(number, texts), np.float64)

    def _convert(self, convert: Callable[[str], _Value], cells: list[str]) -> list[_Value]:
        """Convert each distinct cell once. A ValueError's message says what is wrong with it."""
        converted: dict[str, Any] = dict.fromkeys(cells)
        for cell in converted:
            try:
                converted[cell] = convert(cell)
            except DataError:
                raise
            except ValueError as problem:
                raise self._error(cells.index(cell), str(problem)) from None
        return list(map(converted.__getitem__, cells))

    def _error(self, row: int, problem: str) -> DataError:
        return DataError(f"{self.where(row)}: {quoted(self._strings()[row].strip())} {problem}")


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
