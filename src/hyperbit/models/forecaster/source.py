"""Which columns a forecaster reads, and how far through time it has come."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hyperbit.arrays import Array, Floats
from hyperbit.errors import DataError, LimitError, listed, quoted
from hyperbit.models.forecaster import history
from hyperbit.models.forecaster.calendar import Calendar
from hyperbit.schema.table import Table
from hyperbit.storage.part import Part, require

MAX_SERIES = 256
MAX_INPUTS = 32


@dataclass(frozen=True)
class Source:
    columns: tuple[str, ...]
    """The series to forecast."""
    inputs: tuple[str, ...]
    is_flat: bool
    """Whether results are (steps,) rather than (steps, series)."""
    time: str | None = None
    calendar: Calendar | None = None
    last_row: int = 0
    """The calendar's number for the last step seen."""

    @classmethod
    def infer(
        cls, data: Any, columns: str | Sequence[str] | None, inputs: Any, time: str | None
    ) -> tuple["Source", Floats]:
        """Return the source of training data, and its numbers: a row a step, in `names` order."""
        table, is_bare = history.as_series_table(data)
        named, extra = _split_inputs(inputs, len(table))
        named = table.select(named).names
        time = table.column(time).name if time else history.find_time_column(table)
        if columns is None:
            found = table.names if is_bare or not table.named else history.number_columns(table)
            columns = [name for name in found if name != time and name not in named]
        chosen = table.select([columns] if isinstance(columns, str) else columns).names
        if not chosen:
            raise DataError(
                f"{table.source} has no numbers to forecast. It has: {listed(table.names)}."
            )
        named += tuple(f"input {place}" for place in range(extra.shape[1]))
        is_flat = len(chosen) == 1 and (is_bare or table.named)
        source = cls((*dict.fromkeys(chosen),), (*dict.fromkeys(named),), is_flat)
        if len(source.columns) > MAX_SERIES or len(source.inputs) > MAX_INPUTS:
            raise LimitError(
                f"a forecaster takes up to {MAX_SERIES} series and {MAX_INPUTS} inputs, not "
                f"{len(chosen):,} and {len(named):,}. Is each row one step in time?"
            )
        if time is not None and time not in chosen:
            source = replace(source, time=time, calendar=history.infer_calendar(table.column(time)))
        elif time is None:
            history.check_undated(table.drop(name for name in source.names if name in table.names))
        return source._read(table, extra, None)

    def continued(self, data: Any, inputs: Any) -> tuple["Source", Floats]:
        """Return the source after further rows, and their numbers."""
        # A dict or a pandas row is one row by name, whatever its order.
        if (
            hasattr(data, "keys")
            and self.columns[0] in data
            and np.ndim(data[self.columns[0]]) == 0
        ):
            data = [dict(data)]
        table, is_bare = history.as_series_table(data)
        extra = _split_inputs(inputs, None)[1]
        wanted = self.names[: len(self.names) - extra.shape[1]]
        if is_bare or not table.named:
            numbers = table.numbers([name for name in table.names if name != self.time])
            numbers = numbers.T if is_bare and len(wanted) > 1 else numbers
            if numbers.shape[1] != len(wanted):
                raise DataError(
                    f"a row needs a value for each of {listed(wanted)}, but has {numbers.shape[1]}."
                )
            cells = dict(zip(wanted, numbers.T, strict=True))
            if self.time in table.names:
                cells[str(self.time)] = history.read_times(table.column(str(self.time)))
            table = history.as_series_table(cells)[0]
        return self._read(table, _split_inputs(inputs, len(table))[1], self.last_row)

    def history(self, table: Table) -> Floats:
        """Return the series of the training table, (steps, series), with NaN for gaps."""
        return self._read(table, np.empty((len(table), 0)), None)[1][:, : len(self.columns)]

    @property
    def names(self) -> tuple[str, ...]:
        """The series, and then the inputs that are not series too."""
        return (*dict.fromkeys(self.columns + self.inputs),)

    def channels(self, column: str) -> list[int]:
        """Return the places in `names` of a series and then of its inputs."""
        return [self.names.index(name) for name in dict.fromkeys((column, *self.inputs))]

    def label(self, column: str) -> str:
        return "the series" if self.names == ("x0",) else f"column {quoted(column)}"

    def next_times(self, steps: int) -> Array | None:
        return self.calendar.times(self.last_row + 1 + np.arange(steps)) if self.calendar else None

    def shaped(self, results: list[Floats]) -> Floats:
        """Return one result for each series as users get them."""
        return results[0] if self.is_flat else np.stack(results, axis=-1)

    def to_part(self) -> Part:
        settings = vars(self) | {"columns": list(self.columns), "inputs": list(self.inputs)}
        del settings["calendar"]
        return Part(settings, {}, {"calendar": self.calendar.to_part()} if self.calendar else {})

    @classmethod
    def from_part(cls, part: Part) -> "Source":
        columns, inputs = tuple(part.texts("columns")), tuple(part.texts("inputs"))
        require(1 <= len(columns) == len(set(columns)) <= MAX_SERIES, "columns")
        require(len(inputs) <= MAX_INPUTS, "inputs")
        time = part.optional_text("time")
        calendar = None if time is None else Calendar.from_part(part.part("calendar"))
        last_row = part.integer("last_row", -(1 << 40), 1 << 40)
        return cls(columns, inputs, part.flag("is_flat"), time, calendar, last_row)

    def _read(self, table: Table, extra: Floats, after: int | None) -> tuple["Source", Floats]:
        numbers = np.hstack([table.numbers(self.names[: len(self.names) - extra.shape[1]]), extra])
        last_row = self.last_row + len(numbers)
        if self.calendar and self.time is not None and table.find(self.time):
            column = table.column(self.time)
            numbers, last_row = history.place_in_time(numbers, column, self.calendar, after)
            # Dated rows with nothing in them yet are the future, and what is to be forecast.
            filled = np.flatnonzero(~np.isnan(numbers[:, : len(self.columns)]).all(axis=1))
            if empty := len(numbers) - 1 - int(filled.max(initial=-1)):
                numbers, last_row = numbers[:-empty], last_row - empty
                message = f"the last {empty:,} of the dates have no value, so they are forecast."
                warnings.warn(message, stacklevel=4)
        for name, gaps in zip(self.names, np.isnan(numbers).sum(axis=0), strict=True):
            if gaps:
                message = f"{self.label(name)} lacks {gaps:,} of {len(numbers):,} values."
                warnings.warn(f"{message} The gaps were bridged.", stacklevel=4)
        return replace(self, last_row=last_row), numbers


def _split_inputs(inputs: Any, rows: int | None) -> tuple[tuple[str, ...], Floats]:
    """Return inputs given by name, and those given as (rows, inputs) numbers."""
    inputs = () if inputs is None else [inputs] if isinstance(inputs, str) else inputs
    if isinstance(inputs, list | tuple) and all(isinstance(name, str) for name in inputs):
        return tuple(inputs), np.empty((rows or 0, 0))
    table = history.as_series_table(inputs)[0]
    if rows not in (None, len(table)):
        raise DataError(f"the series has {rows:,} rows, but its inputs have {len(table):,}.")
    time = history.find_time_column(table)
    return (), table.numbers([name for name in table.names if name != time])
