"""One named column, read as numbers, text, labels or times."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar
from unicodedata import normalize

import numpy as np

from hyperbit.arrays import Array, Floats
from hyperbit.errors import DataError, quoted
from hyperbit.schema.cells import TIME, as_cells, as_strings
from hyperbit.schema.dates import parse_time
from hyperbit.schema.frames import is_from_frame_library, series_cells
from hyperbit.schema.grid import ColumnGrid, Grid, Origin
from hyperbit.schema.kinds import Kind, infer_kind
from hyperbit.schema.numbers import MISSING, TRUTH, AmbiguousNumberError, parse_number, spell_cell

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
        dtype = self._grid.cells(self._index).dtype
        if dtype.kind != "O":
            return "category" if dtype.kind == "b" else "date" if dtype.kind == "M" else "number"
        kind = infer_kind(self.texts())
        if kind == "number":
            self.numbers()
        return kind

    def texts(self) -> list[str]:
        """Return the cells as written, stripped and composed (NFC); "" for a gap."""
        return [normalize("NFC", cell.strip()) for cell in self._strings()]

    def labels(self) -> list[str]:
        """As `texts`, with one spelling for each number: "3.0" is "3", but "007" is a code."""
        return _map_distinct(self._label, self._strings())

    def categories(self) -> list[str]:
        """As `labels`, case-folded, with true and false spelled "yes" and "no"."""

        def category(cell: str) -> str:
            folded = normalize("NFC", self._label(cell).casefold())
            return _YES_OR_NO.get(folded, folded)

        return _map_distinct(category, self._strings())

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
        times = _map_distinct(parse_time, texts)
        for row, time in enumerate(times):
            if time is None and texts[row].lower() not in MISSING:
                raise self._error(row, "is not a date. Write it as 2024-03-31 14:05:00.")
        return np.array(times, TIME)

    def _strings(self) -> list[str]:
        return as_strings(self._grid.cells(self._index))

    def _label(self, cell: str) -> str:
        return spell_cell(normalize("NFC", cell.strip()), self._origin.decimal_mark)

    def _parse_numbers(self) -> Floats:
        texts = self.texts()
        values = dict.fromkeys(texts, 0.0)
        is_truth = all(cell.lower() in TRUTH or not cell for cell in values)
        for cell in values:
            try:
                value = parse_number(cell, self._origin.decimal_mark)
            except AmbiguousNumberError:
                raise self._error(
                    texts.index(cell),
                    f"is ambiguous: the comma may be a decimal mark or group thousands, and no "
                    f"other number shows which. Write {cell.replace(',', '.')} or "
                    f"{cell.replace(',', '')}.",
                ) from None
            if value is None and not is_truth:
                raise self._error(
                    texts.index(cell), "is not a number. Correct it, or leave the cell empty."
                )
            values[cell] = TRUTH[cell.lower()] if value is None else value
        return np.fromiter(map(values.__getitem__, texts), np.float64, len(texts))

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


def _map_distinct(convert: Callable[[str], _Value], cells: list[str]) -> list[_Value]:
    converted = {cell: convert(cell) for cell in set(cells)}
    return list(map(converted.__getitem__, cells))
