"""Turning a table of transitions, or a log of cases, into steps."""

import itertools
import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from hyperbit.arrays import Integers
from hyperbit.errors import DataError, listed
from hyperbit.schema.column import Column
from hyperbit.schema.numbers import is_number
from hyperbit.schema.table import Table, as_table
from hyperbit.symbolic.automata.machine import Transition

START = "(start)"
"""The state of a case before its first activity."""

# Each role's own name, then what process-mining tools call it.
_COLUMN_NAMES = {
    "state": ["state"],
    "next_state": ["next_state", "next state", "nextstate"],
    "event": ["event", "activity", "concept:name"],
    "activity": ["activity", "concept:name", "event"],
    "case": ["case", "case:concept:name", "case id", "case_id", "caseid"],
    "timestamp": ["timestamp", "time:timestamp", "complete timestamp", "time", "datetime", "date"],
}

_Item = TypeVar("_Item", bound=Hashable)


@dataclass(frozen=True)
class Steps:
    """The distinct steps of a table, each with its node, and which of them each row takes."""

    distinct: list[tuple[str, Transition]]
    of_row: Integers


def as_event_table(data: Any) -> Table:
    """As `as_table`; a list of triples is taken as transitions."""
    is_list = isinstance(data, list | tuple | set | frozenset)
    if is_list and all(isinstance(row, list | tuple) and len(row) == 3 for row in data):
        data = {name: [row[i] for row in data] for i, name in enumerate(Transition._fields)}
    return as_table(data)


def find_column(table: Table, role: str) -> Column | None:
    name = next(filter(None, map(table.find, _COLUMN_NAMES[role])), None)
    return None if name is None else table.column(name)


def is_log(table: Table) -> bool:
    """Return whether a table is a log of cases, and not a list of transitions."""
    found = {role for role in _COLUMN_NAMES if find_column(table, role) is not None}
    if found >= {"state", "event", "next_state"}:
        return False
    if found >= {"case", "activity"}:
        return True
    raise DataError(
        f"{table.source} needs the columns state, event and next_state, or else case, activity "
        f"and perhaps timestamp. It has: {listed(table.names)}."
    )


def names_in(table: Table, role: str) -> list[str]:
    """Return the cells of the column that has this role or name. None may be empty."""
    column = find_column(table, role) if role in _COLUMN_NAMES else None
    column = table.column(role) if column is None else column
    names = column.texts()
    if not all(names):
        where = column.where(names.index(""))
        raise DataError(f"{where} is empty. Fill it in, or remove the row.")
    return names


def time_order(table: Table) -> Integers:
    """Return the rows by timestamp. Rows that tie, or a table without times, keep their order."""
    column = find_column(table, "timestamp")
    first = next(filter(None, column.texts()), None) if column is not None else None
    if column is None or first is None:
        return np.arange(len(table))
    times = column.numbers() if is_number(first) else column.times()
    if len(gaps := np.flatnonzero(np.isnan(times))):
        raise DataError(
            f"{column.where(gaps[0])} has no time, so the order of its case is unknown. "
            "Fill it in, or remove the column to take the rows in their order."
        )
    return np.argsort(times, kind="stable")


def read_steps(table: Table, node: str | None, history: int) -> Steps:
    """Return the steps of either kind of table. In a log, a state is `history` activities."""
    nodes = [""] * len(table) if node is None else names_in(table, node)
    if is_log(table):
        return _steps_of_log(table, nodes, history)
    columns = (names_in(table, role) for role in Transition._fields)
    distinct, of_row = _numbered(zip(nodes, *columns, strict=True))
    return Steps([(row[0], Transition(*row[1:])) for row in distinct], of_row)


def _steps_of_log(table: Table, nodes: list[str], history: int) -> Steps:
    activities, activity = _numbered(names_in(table, "activity"))
    node_names, node = _numbered(nodes)
    trace = _numbered(names_in(table, "case"))[1] * len(node_names) + node
    order = time_order(table)
    order = order[np.argsort(trace[order], kind="stable")]
    trace, activity, node = trace[order], activity[order], node[order]
    # A row's window is its activity and those before it in its trace, where -1 stands for none.
    window = np.full((history + 1, len(table)), -1)
    step = node
    for back, earlier in enumerate(window[::-1][: len(table)]):
        same_trace = trace[back:] == trace[: len(table) - back]
        earlier[back:] = np.where(same_trace, activity[: len(table) - back], -1)
        step = np.unique(step * (len(activities) + 1) + earlier + 1, return_inverse=True)[1]
    examples = np.unique(step, return_index=True)[1]
    words = [_quoted_if_unclear(name, history) for name in activities]
    distinct = [
        (node_names[n], Transition(_state(w[:-1], words), activities[w[-1]], _state(w[1:], words)))
        for n, w in zip(node[examples].tolist(), window.T[examples].tolist(), strict=True)
    ]
    of_row = np.empty_like(step)
    of_row[order] = step
    return Steps(distinct, of_row)


def _state(window: Sequence[int], words: list[str]) -> str:
    return " > ".join(words[number] for number in window if number >= 0) or START


def _quoted_if_unclear(activity: str, history: int) -> str:
    """Quote an activity that could make two different states read the same."""
    unclear = activity == START or activity.startswith('"') or (history > 1 and ">" in activity)
    return json.dumps(activity, ensure_ascii=False) if unclear else activity


def _numbered(items: Iterable[_Item]) -> tuple[list[_Item], Integers]:
    """Return the distinct items, and each item's place among them."""
    numbers: dict[_Item, int] = defaultdict(itertools.count().__next__)
    places = np.fromiter(map(numbers.__getitem__, items), np.int64)
    return list(numbers), places
