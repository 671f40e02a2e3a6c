"""Turning a table of transitions, or a log of cases, into steps."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hyperbit.arrays import Integers
from hyperbit.schema.table import Table
from hyperbit.symbolic.automata.logs import Names, is_log, names_for, names_in, time_order
from hyperbit.symbolic.automata.machine import Transition

START = "(start)"
"""The state of a case before its first activity."""


class Steps(NamedTuple):
    """The distinct steps of a table, each with its node, and which of them each row takes."""

    distinct: list[tuple[str, Transition]]
    of_row: Integers


def read_steps(table: Table, node: str | None, history: int) -> Steps:
    """Return the steps of either kind of table. In a log, a state is `history` activities."""
    nodes = names_in(table, node)
    if is_log(table):
        return _steps_of_log(table, nodes, history)
    columns = [names_for(table, role) for role in Transition._fields]
    examples, of_row = _distinct_rows(nodes.of_row, (column.of_row for column in columns))
    steps = map(Transition, *(column.at(examples) for column in columns))
    return Steps(list(zip(nodes.at(examples), steps, strict=True)), of_row)


def _steps_of_log(table: Table, nodes: Names, history: int) -> Steps:
    activities = names_for(table, "activity")
    trace = names_for(table, "case").of_row * len(nodes.distinct) + nodes.of_row
    order = time_order(table)
    order = order[np.argsort(trace[order], kind="stable")]
    # A row's window is the activities before it in its trace, then its own; -1 stands for none.
    window = np.full((history + 1, len(table)), -1, np.int32)
    for back, earlier in enumerate(window[::-1][: len(table)]):
        rows, before = order[back:], order[: len(table) - back]
        earlier[rows] = np.where(trace[rows] == trace[before], activities.of_row[before], -1)
    examples, of_row = _distinct_rows(nodes.of_row, window + 1)
    words = [_quoted_if_unclear(name, history) for name in activities.distinct]
    steps = (
        Transition(_state(w[:-1], words), activities.distinct[w[-1]], _state(w[1:], words))
        for w in window.T[examples].tolist()
    )
    return Steps(list(zip(nodes.at(examples), steps, strict=True)), of_row)


def _distinct_rows(first: Integers, others: Iterable[Integers]) -> tuple[Integers, Integers]:
    """Return one row for each distinct combination of numbers, and each row's combination."""
    code = first
    for numbers in others:
        radix = int(numbers.max(initial=0)) + 1
        if int(code.max(initial=0)) * radix >= 1 << 62:
            code = np.unique(code, return_inverse=True)[1]
        code = code * radix + numbers
    _, examples, of_row = np.unique(code, return_index=True, return_inverse=True)
    return examples, of_row


def _state(window: Sequence[int], words: list[str]) -> str:
    return " > ".join(words[number] for number in window if number >= 0) or START


def _quoted_if_unclear(activity: str, history: int) -> str:
    """Quote an activity that could make two different states read the same."""
    unclear = activity == START or activity.startswith('"') or (history > 1 and ">" in activity)
    return json.dumps(activity, ensure_ascii=False) if unclear else activity
