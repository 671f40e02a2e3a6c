"""What is to B as X is to A? The dollar of Mexico, after Kanerva."""

import difflib
from typing import Any, NamedTuple

from hyperbit.core.memory import Match
from hyperbit.core.space import Space
from hyperbit.errors import ArgumentError, DataError, LimitError, listed, quoted
from hyperbit.schema.column import Column
from hyperbit.schema.table import as_table
from hyperbit.symbolic.names import cell_name, loose_name
from hyperbit.symbolic.structures import Record
from hyperbit.symbolic.vocabulary import FALSE_MATCH_RATE, Vocabulary

MAX_FIELDS = 1000


class Reading(NamedTuple):
    """One role that X has in A, and what B has in that role, if anything."""

    role: str
    answer: Match | None


def one_step_analogy(a: Record, x: object, b: Record) -> Match | None:
    """Clean up X XOR A XOR B among all values. This is for narrow records: see `analogy`."""
    vocabulary = _shared_vocabulary(a, b)
    mapped = vocabulary.value(x) ^ a.vector ^ b.vector
    match: Match | None = vocabulary.values.clean_up(mapped, FALSE_MATCH_RATE)
    # A field that A and B share maps everything to itself. No answer is better than that one.
    return match if match and b.roles_of(match.name) else None


def analogy(a: Record, x: object, b: Record) -> list[Reading]:
    """Find each role of X in A, then probe B with it. This holds for records of any width."""
    _shared_vocabulary(a, b)
    return [Reading(role.name, b.probe(role.name)) for role in a.roles_of(x)]


def table_analogy(data: Any, a: object, x: object, b: object, *, key: str) -> list[Reading]:
    """As `analogy`, for the two rows whose column `key` holds `a` and `b`."""
    table = as_table(data)
    if len(table.names) > MAX_FIELDS:
        raise LimitError(
            f"{table.source} has {len(table.names):,} columns, past the limit of {MAX_FIELDS:,} "
            "for an analogy. Leave some out."
        )
    pair = table.take([_row_named(table.column(key), cell_name(name)) for name in (a, b)])
    columns = {name: list(map(cell_name, pair.column(name).texts())) for name in table.names}
    vocabulary = Vocabulary(Space(max(Space().dim, Vocabulary.dim_for(len(columns)))))
    first, second = (
        Record.encode(vocabulary, {name: c[row] for name, c in columns.items() if c[row]})
        for row in (0, 1)
    )
    spellings = _spellings(cell_name(x), [cells[0] for cells in columns.values()])
    readings = [reading for name in spellings for reading in analogy(first, name, second)]
    return sorted(readings, key=lambda reading: table.names.index(reading.role))


def _shared_vocabulary(a: Record, b: Record) -> Vocabulary:
    if a.vocabulary is not b.vocabulary:
        raise ArgumentError("the two records must be encoded with the same Vocabulary.")
    return a.vocabulary


def _spellings(typed: str, cells: list[str]) -> set[str]:
    """Return `typed` if it is a cell, or else the cells that differ only as typing does."""
    wanted = loose_name(typed)
    return {typed} if typed in cells else {c for c in set(cells) if c and loose_name(c) == wanted}


def _row_named(column: Column, name: str) -> int:
    cells = column.texts()
    spellings = _spellings(name, cells)
    rows = [row for row, cell in enumerate(cells) if cell in spellings]
    if not rows:
        close = difflib.get_close_matches(name, dict.fromkeys(cells[:10_000]))
        others = listed(filter(None, cells)) or "nothing"
        hint = f"Did you mean: {listed(close)}?" if close else f"It has: {others}."
        raise DataError(f"no row has {quoted(name)} in the column {quoted(column.name)}. {hint}")
    if len(rows) > 1:
        raise DataError(
            f"{column.where(rows[1])} repeats {quoted(name)}, so that does not name one row. "
            "Choose a key whose values differ."
        )
    return rows[0]
