"""The columns of a table of events: which is which, the names in them, and their order in time."""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from hyperbit.arrays import Integers
from hyperbit.errors import DataError, listed
from hyperbit.schema.column import Column, as_column
from hyperbit.schema.numbers import is_number
from hyperbit.schema.table import Table, as_table
from hyperbit.symbolic.automata.machine import Transition
from hyperbit.symbolic.names import cell_name

# Each role's own name, then what process-mining tools call it.
_COLUMN_NAMES = {
    "state": ["state"],
    "next_state": ["next_state", "nextstate"],
    "event": ["event", "activity", "concept:name"],
    "activity": ["activity", "concept:name", "event"],
    "case": ["case", "case:concept:name", "case_id", "caseid"],
    "timestamp": ["timestamp", "time:timestamp", "complete timestamp", "datetime", "time", "date"],
}


class Names(NamedTuple):
    """The distinct names in a column, and which of them each row has."""

    distinct: list[str]
    of_row: Integers

    def at(self, rows: Integers | slice) -> list[str]:
        return [self.distinct[number] for number in self.of_row[rows].tolist()]


def as_event_table(data: Any) -> Table:
    """As `as_table`; a list of triples is taken as transitions."""
    is_list = isinstance(data, list | tuple | set | frozenset)
    if is_list and all(isinstance(row, list | tuple) and len(row) == 3 for row in data):
        data = {name: [row[i] for row in data] for i, name in enumerate(Transition._fields)}
    return as_table(data)


def column_for(table: Table, role: str) -> str | None:
    """Return the name of the column that has this role, if there is one."""
    return next(filter(None, map(table.find, _COLUMN_NAMES[role])), None)


def is_log(table: Table) -> bool:
    """Return whether a table is a log of cases, and not a list of transitions."""
    found = {role for role in _COLUMN_NAMES if column_for(table, role)}
    if found >= {"state", "event", "next_state"}:
        return False
    if found >= {"case", "activity"}:
        return True
    raise DataError(
        f"{table.source} needs the columns state, event and next_state, or else case, activity "
        f"and perhaps timestamp. It has: {listed(table.names)}."
    )


def names_for(table: Table, role: str) -> Names:
    """Return the names in the column that has this role."""
    return names_in(table, column_for(table, role) or role)


def names_in(table: Table, column: str | None, *, gaps: bool = False) -> Names:
    """Return the names in a column, or "" for every row if there is none."""
    if column is None:
        return Names([""], np.zeros(len(table), np.int64))
    cells = _numbered(table.column(column).texts())
    if not gaps and "" in cells.distinct:
        row = int(np.argmax(cells.of_row == cells.distinct.index("")))
        raise DataError(
            f"{table.column(column).where(row)} is empty. Fill it in, or remove the row."
        )
    names = _numbered(map(cell_name, cells.distinct))
    return Names(names.distinct, names.of_row[cells.of_row])


def time_order(table: Table) -> Integers:
    """Return the rows by timestamp. Rows that tie, or a table without times, keep their order."""
    name = column_for(table, "timestamp")
    if name is None or not len(table):
        return np.arange(len(table))
    column = table.column(name)
    first = table.take(slice(1)).column(name).texts()[0] or max(column.texts())
    times = column.numbers() if is_number(first) else _with_dates(table, column, first).times()
    gaps = np.flatnonzero(np.isnan(times))
    if 0 < len(gaps) < len(times):
        raise DataError(
            f"{column.where(gaps[0])} has no time, so the order of its case is unknown. "
            "Fill it in, or remove the column to take the rows in their order."
        )
    return np.argsort(times, kind="stable")


def _with_dates(table: Table, times: Column, first: str) -> Column:
    """Join times of day, such as 14:05, to the dates in a column beside them."""
    if ":" not in first[:3] or not table.find("date"):
        return times
    pairs = zip(table.column("date").texts(), times.texts(), strict=True)
    return as_column([date and time and f"{date} {time}" for date, time in pairs], "date and time")


def _numbered(names: Iterable[str]) -> Names:
    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    of_row = np.fromiter(map(numbers.__getitem__, names), np.int64)
    return Names(list(numbers), of_row)
