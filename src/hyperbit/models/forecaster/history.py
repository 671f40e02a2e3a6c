"""From whatever a user holds to evenly spaced rows of numbers."""

import contextlib
import re
import warnings
from typing import Any

import numpy as np

from hyperbit.arrays import Array, Floats
from hyperbit.errors import DataError, LimitError, quoted
from hyperbit.models.forecaster.calendar import Calendar
from hyperbit.schema.column import Column
from hyperbit.schema.table import Table, as_table, name_key

MOST_STEPS_PER_ROW = 20
_FREE_STEPS = 10_000
_FEW_REPEATS = 2
_ZONE = re.compile(r":\d\d(\.\d+)? ?[-+](?!00:?00)\d\d(:?\d\d)?$")
_INDEX = "date"
_DATE_NAMES = ("date", "datetime", "date time", "timestamp")


def as_series_table(data: Any) -> tuple[Table, bool]:
    """Return the data as a table, and whether it was a bare sequence of numbers."""
    if isinstance(data, int | float | np.number):
        data = [data]
    elif isinstance(data, range) or hasattr(data, "__next__"):
        data = list(data)
    if isinstance(data, list | tuple):
        is_flat = not any(hasattr(row, "__len__") and not isinstance(row, str) for row in data[:1])
    else:
        is_flat = len(getattr(data, "shape", ())) == 1 and not _is_record_array(data)
    index = getattr(data, "index", None)
    if hasattr(index, "to_timestamp"):  # a pandas index of periods
        data = data.to_timestamp()
        index = data.index
    if getattr(getattr(index, "dtype", None), "kind", "") == "M":  # pandas keeps its dates there
        return as_table(data.rename_axis(index.name or _INDEX).reset_index()), is_flat  # type: ignore[union-attr]
    if is_flat:
        return as_table({getattr(data, "name", None) or 0: data}), True
    return as_table(data), False


def find_time_column(table: Table) -> str | None:
    """Return the first column of dates, or else one called "year" that counts years."""
    for name in table.names:
        if _kind(table.column(name)) == "date":
            return name
    for name in table.names:
        years = _years(table.column(name)) if name_key(name) == "year" else None
        if years is not None and len(np.unique(years)) > 0.9 * len(years):
            return name
    return None


def check_undated(table: Table) -> None:
    """Tell the user of a column that is called a date and is none; refuse it if out of order."""
    for name in table.names:
        if name_key(name) in _DATE_NAMES:
            column = table.column(name)
            problem = f"column {quoted(name)} does not hold dates such as 2024-03-31"
            if _kind(column) == "number" and (np.diff(column.numbers()) < 0).any():
                raise DataError(f"{problem}, and is out of order. Sort the rows, or write dates.")
            warnings.warn(f"{problem}, so each row counts as the next step.", stacklevel=4)


def number_columns(table: Table) -> list[str]:
    """Return the columns that could be series, counting those that a stray word spoils."""
    names = (name for name in table.names if name_key(name) not in _DATE_NAMES)
    return [name for name in names if _kind(table.column(name)) == "number"]


def read_times(column: Column) -> Array:
    years = _years(column)
    return column.times() if years is None else (years - 1970).astype("M8[Y]").astype("M8[us]")


def infer_calendar(column: Column) -> Calendar:
    times = read_times(column)
    distinct = np.unique(times[~np.isnat(times)])
    if len(distinct) < 2:
        raise DataError(f"column {quoted(column.name)} needs at least two different dates.")
    written = max(column.texts(), key=len)
    if _ZONE.search(written):
        warnings.warn(f"{quoted(column.name)} has time zones. It goes on in UTC.", stacklevel=4)
    is_month = len(written) <= len("2024-03")
    return Calendar.infer(distinct, "Y" if _years(column) is not None else "M" if is_month else "D")


def place_in_time(
    numbers: Floats, column: Column, calendar: Calendar, after: int | None = None
) -> tuple[Floats, int]:
    """Return a row for each step, with NaN for gaps, and the calendar's number for the last.

    With `after`, the rows start at the step that follows it, and earlier ones are left out.
    """
    times = read_times(column)
    dated = ~np.isnat(times)
    _note(np.count_nonzero(~dated), "without a date left out")
    rows, numbers = calendar.rows(times[dated]), numbers[dated]
    _refuse_stacked(times[dated], numbers, column.name)
    if (np.diff(rows) < 0).any():
        warnings.warn(f"the rows were sorted by {quoted(column.name)}.", stacklevel=3)
    if after is not None:
        _note(np.count_nonzero(rows <= after), "left out, as the model is already past that date")
        rows, numbers = rows[rows > after], numbers[rows > after]
        if not len(rows):
            return numbers, after
    first, last = int(rows.min() if after is None else after + 1), int(rows.max())
    if last - first > max(MOST_STEPS_PER_ROW * len(rows), 0 if after is None else _FREE_STEPS):
        start, end = calendar.times(np.array([first, last]))
        raise LimitError(
            f"column {quoted(column.name)} spans {last - first + 1:,} steps, from {start} to "
            f"{end}, but has only {len(rows):,} rows. Correct any mistyped date, or cut the gap."
        )
    _note(len(rows) - len(np.unique(rows)), "averaged with another at the same step in time")
    sums, counts = np.zeros((2, last - first + 1, numbers.shape[1]))
    np.add.at(sums, rows - first, np.nan_to_num(numbers))
    np.add.at(counts, rows - first, ~np.isnan(numbers))
    return sums / np.where(counts, counts, np.nan), last


def _refuse_stacked(times: Array, numbers: Floats, name: str) -> None:
    """Refuse several series that lie one below another, whose average would mean nothing."""
    dates = len(np.unique(times))
    if dates < len(times):
        distinct = len(np.unique(np.c_[times.astype(np.int64), np.nan_to_num(numbers)], axis=0))
        if distinct - dates > max(_FEW_REPEATS, dates // 4):
            raise DataError(
                f"column {quoted(name)} has only {dates:,} different dates in {len(times):,} rows. "
                "Give one row a date: add the rows up, or put each series in a column of its own."
            )


def _note(count: int | np.integer[Any], what: str) -> None:
    if count:
        warnings.warn(f"{count:,} {'row' if count == 1 else 'rows'} {what}.", stacklevel=4)


def _kind(column: Column) -> str:
    with contextlib.suppress(DataError):
        return column.kind()
    return "number"


def _years(column: Column) -> Array | None:
    """Return the column as integers, if it is all years."""
    with contextlib.suppress(DataError):
        years = column.numbers() if _kind(column) == "number" else np.zeros(1)
        if ((years >= 1000) & (years < 3000) & (years % 1 == 0)).all():
            return years.astype(np.int64)
    return None


def _is_record_array(data: Any) -> bool:
    return isinstance(data, np.ndarray) and data.dtype.names is not None
