"""Looking a training table over: what each column is, and which say nothing."""

import re
import zlib
from collections.abc import Sequence

import numpy as np

from hyperbit.arrays import Array, Floats, Words
from hyperbit.core.space import Space, mix64
from hyperbit.encoders.columns import Columns, numbers_and_dates
from hyperbit.encoders.scales import Scales
from hyperbit.errors import DataError, listed
from hyperbit.schema.table import Table

_FEWEST_IDENTIFIERS = 16
_ID_NAME = re.compile(r"(?i:^|[\W_])(?i:id|uuid|guid|index|key|unnamed)([\W_]|$)|[a-z]I[dD]$")


def survey(table: Table) -> Columns:
    """Type the columns and fit their scales, leaving out constants and identifiers.

    Nothing here depends on the rows' order, the columns' order or a column's unit, and a row counts
    once however often it is repeated.
    """
    if not table.names:
        raise DataError(f"{table.source} has no column to learn from, but for the target.")
    kinds = {name: table.column(name).kind() for name in table.names}
    numeric = tuple(name for name in table.names if kinds[name] in ("number", "date"))
    dates = frozenset(name for name in numeric if kinds[name] == "date")
    # Each column becomes one run of memory, and -0.0 becomes 0.0.
    values = np.add(numbers_and_dates(table, numeric, dates).T, 0.0, order="C")
    cells: dict[str, Array] = dict(zip(numeric, values, strict=True))
    for name in set(table.names) - set(numeric):
        cells[name] = string_hashes(table.column(name).categories())

    rows = _distinct_rows([cells[name] for name in table.names])
    left_out = {n: why for n in table.names if (why := _why_useless(n, kinds[n], cells[n][rows]))}
    if len(left_out) == len(table.names):
        # With nothing else to go by, a distinct word a row is text and a counter is a number.
        left_out = {name: why for name, why in left_out.items() if why == "constant"}
        kinds |= {name: "text" for name in table.names if name not in numeric}
    kept = [name for name in table.names if name not in left_out]
    if not kept:
        raise DataError(
            f"{table.source} has no column that varies, so there is nothing to learn from. "
            f"Its columns are: {listed(table.names)}."
        )

    if left_out:
        rows = _distinct_rows([cells[name] for name in kept])
    numbers = [name for name in kept if kinds[name] in ("number", "date")]
    values = np.array([cells[name][rows] for name in numbers]).reshape(len(numbers), len(rows)).T
    scales = Scales.fit(values)
    content = scales.quantize(values).sum(axis=0, dtype=np.int64).tolist()
    order = sorted(range(len(numbers)), key=lambda j: (content[j], numbers[j].casefold()))

    def by_content(kind: str) -> tuple[str, ...]:
        names = (name for name in kept if kinds[name] == kind)
        return tuple(sorted(names, key=lambda n: (int(cells[n][rows].sum()), n.casefold())))

    return Columns(
        table.names,
        tuple(numbers[j] for j in order),
        by_content("category"),
        by_content("text"),
        dates.difference(left_out),
        scales.select(np.array(order, int)),
        left_out,
    )


def string_hashes(strings: list[str]) -> Words:
    hashes = {text: zlib.crc32(text.encode(errors="surrogatepass")) for text in set(strings)}
    return np.fromiter(map(hashes.__getitem__, strings), np.uint64, len(strings))


def hash_columns(columns: Sequence[Array] | Array) -> Words:
    """Return 64 bits that stand for each row of some columns of 64-bit values."""
    sums = np.zeros(len(columns[0]), np.uint64)
    odd_factors = Space().family_keys(len(columns), "row hashes") | np.uint64(1)
    for column, odd in zip(columns, odd_factors, strict=True):
        bits = column.view(np.uint64)
        sums += (bits ^ bits >> 32) * odd
    return mix64(sums)


def _distinct_rows(columns: list[Array]) -> Array:
    return np.sort(np.unique(hash_columns(columns), return_index=True)[1])


def _why_useless(name: str, kind: str, cells: Array) -> str | None:
    if kind == "number" and cells.min() < cells.max() and (cells != np.floor(cells)).any():
        return None  # the usual case, which needs no sorting
    distinct = np.unique(cells)
    if len(distinct) == 1:
        return "constant"
    if len(distinct) < max(0.99 * len(cells), _FEWEST_IDENTIFIERS) or kind == "text":
        return None
    return "identifier" if kind != "number" or _is_counter(name, cells, distinct) else None


def _is_counter(name: str, cells: Floats, distinct: Floats) -> bool:
    """Whether distinct numbers count the rows: whole, and dense, always rising or named so."""
    if not (distinct == np.floor(distinct)).all() or np.abs(distinct).max() > 2**63:
        return False
    dense = distinct[-1] - distinct[0] < 2 * len(distinct) * np.diff(distinct).min()
    return bool(dense or (np.diff(cells) > 0).all() or _ID_NAME.search(name))
