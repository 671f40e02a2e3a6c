"""Finding a table's header among the first rows of a file, and naming its columns."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile
from unicodedata import normalize

from hyperbit.readers.records import Row
from hyperbit.schema.dates import is_time
from hyperbit.schema.numbers import MISSING, is_number, parse_number
from hyperbit.schema.table import check_distinct, name_key

_PROBED_ROWS = 5
_PROBED_COLUMNS = 40
_SPECTRUM_COLUMNS = 8


def span(row: Row) -> int:
    """Return how many cells a row has, not counting empty ones at its end."""
    return next((index for index in range(len(row), 0, -1) if row[index - 1]), 0)


def count_expected(row: Row, expect: Sequence[str]) -> int:
    return len(set(map(name_key, expect)).intersection(map(name_key, row))) if expect else 0


def find_header(rows: list[Row], expect: Sequence[str]) -> int | None:
    """Return which of a file's first rows names the columns, or None if they start with data."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    body = [rows[index] for index in filled[len(filled) // 2 :]]
    usual_span = sorted(map(span, body))[len(body) * 3 // 4]
    measured = _measured_columns(body[-_PROBED_ROWS:]) if len(filled) > 1 else []
    wide = [index for index in filled if _is_wide(rows[index], usual_span)] or filled
    above_data = list(
        takewhile(lambda at: _is_remark(rows[at]) or not _is_data(rows[at], measured), wide)
    )
    for index in wide[: len(above_data) + _PROBED_ROWS]:
        row = rows[index]
        found = count_expected([row[0].removeprefix("# "), *row[1:]], expect)
        if 2 * found > len(expect):
            # One name alone may be a value, which the user took for the column's name.
            if found > 1 or not (_is_data(row, measured) or _recurs(row, rows[index + 1 :])):
                return index
            break
    worded = [index for index in above_data if _is_words(rows[index], measured)]
    header = _first_fitting(rows, worded, max(map(len, body))) if worded else wide[0]
    if not _is_data(rows[header], measured):
        return header
    # Unless these numbers are names, what looked like a title is a header with too few names.
    above = max((index for index in filled if index < header), default=None)
    is_title = above is None or span(rows[above]) == 1
    return header if is_title and _is_numbered(rows[header], rows[header + 1 :]) else above


def column_names(header: Row, rows: list[Row], place: str) -> tuple[str, ...]:
    """Return the names, as pandas would give them to unnamed columns that hold something."""
    width = max([span(header), *(span(row[: len(header)]) for row in rows)])
    names = [normalize("NFC", name) or f"Unnamed: {at}" for at, name in enumerate(header[:width])]
    names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes a header
    check_distinct(names, place)
    return tuple(names)


def _first_fitting(rows: list[Row], worded: list[int], most_cells: int) -> int:
    """Return the first row of words that is no remark, fits the table and adjoins the last."""
    for index in worded:
        row, is_adjoining = rows[index], all(map(any, rows[index : worded[-1]]))
        if is_adjoining and not _is_remark(row) and span(row) <= most_cells:
            return index
    return worded[-1]


def _recurs(row: Row, below: list[Row]) -> bool:
    """Tell whether one of a row's words comes again in its column, as a name would not."""
    words = [(at, cell) for at, cell in enumerate(row[:_PROBED_COLUMNS]) if _is_word(cell)]
    return any(other[at : at + 1] == [cell] for at, cell in words for other in below)


def _is_remark(row: Row) -> bool:
    """Tell a comment, or a line such as "Operator:;Kim"."""
    return row[0].startswith("#") or (row[0].endswith(":") and not row[span(row) - 1].endswith(":"))


def _is_wide(row: Row, usual_span: int) -> bool:
    return span(row) >= usual_span and 2 * sum(map(bool, row)) >= usual_span


def _is_measure(cell: str) -> bool:
    return is_number(cell) or is_time(cell)


def _is_word(cell: str) -> bool:
    return bool(cell) and not _is_measure(cell)


def _measured_columns(rows: list[Row]) -> list[int]:
    """Return the columns in which most of these rows have a number or a date."""
    counts = Counter(
        index
        for row in rows
        for index, cell in enumerate(row[:_PROBED_COLUMNS])
        if _is_measure(cell)
    )
    return [index for index, count in counts.items() if 2 * count > len(rows)]


def _present(row: Row, columns: list[int]) -> list[str]:
    return [row[at] for at in columns if at < len(row) and row[at].lower() not in MISSING]


def _is_data(row: Row, measured: list[int]) -> bool:
    cells = _present(row, measured)
    return bool(cells) and all(map(_is_measure, cells))


def _is_words(row: Row, measured: list[int]) -> bool:
    cells = _present(row, measured)
    return bool(cells) and not any(map(_is_measure, cells))


def _is_numbered(row: Row, below: list[Row]) -> bool:
    """Tell whether a row's numbers are names: positions, years, dates or wavelengths."""
    if _recurs(row, below):
        return False
    numbers = [parse_number(cell, lambda: {"."}) or 0.0 for cell in row if is_number(cell)]
    if not numbers:
        return sum(map(is_time, row)) > 2
    steps = {after - before for before, after in pairwise(numbers)}
    is_ordered = all(step > 0 for step in steps) or all(step < 0 for step in steps)
    is_count = steps <= {1} and numbers[0] in ((0, 1) if len(numbers) > 2 else (0,))
    is_years = all(number in range(1900, 2100) for number in numbers) and any(map(_is_word, row))
    return is_ordered and (is_count or is_years or len(numbers) >= _SPECTRUM_COLUMNS)
