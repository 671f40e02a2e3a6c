"""Records from CSV in any dialect."""

import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from hyperbit.errors import DataError
from hyperbit.limits import MAX_HEADER_ROW, MAX_LINE_LENGTH
from hyperbit.readers.header import count_expected, find_header, span
from hyperbit.readers.records import Quoting, Records, Row, split_records
from hyperbit.readers.streams import source_name
from hyperbit.readers.text import read_blocks
from hyperbit.schema.numbers import is_number

_DELIMITERS = "\t;|,"  # in a tie, the comma is the likeliest to be part of a cell
_NO_DELIMITER = "\n"
_DECLARATION = re.compile(r'"?sep=([\t !#-~])"?\1*(?:\n|$)', re.I | re.A)


def read_delimited(path: str | Path, expect: Sequence[str], *, live: bool) -> Iterator[Records]:
    """Yield every row, titles and blank ones too. The first yield reaches past the header."""
    blocks = read_blocks(path, live=live)
    first, head = 1, _head(blocks, expect, live=live)
    if declared := _DECLARATION.match(head):
        first, head = 2, head[declared.end() :]
    delimiter = declared[1] if declared else _choose_delimiter(head, expect)
    unclosed = ""  # the lines of a record whose quote is still open
    is_noted = False
    for number, block in chain([(first, head)], blocks):
        first, text = first if unclosed else number, unclosed + block
        records = split_records(text, delimiter, first)
        lines, quoting = records.rows["line"], records.rows["quoting"]
        if len(strays := lines[quoting == Quoting.STRAY]):  # it has swallowed rows
            raise _unclosed_quote(path, strays[0])
        if not is_noted and (line := _swallowing_line(records, text, delimiter)):
            is_noted = True
            warnings.warn(
                f"{source_name(path)}, line {line}, has a quoted cell that takes in the next line, "
                "which looks like a row. If it is one, close the quote before it.",
                stacklevel=2,
            )
        if quoting[-1] == Quoting.OPEN:
            unclosed = f"{text}\n".split("\n", lines[-1] - first)[-1]
            first, records = int(lines[-1]), records[:-1]
        else:
            unclosed = ""
        if records:
            yield records
        if len(unclosed) > MAX_LINE_LENGTH:
            break
    if unclosed:
        raise _unclosed_quote(path, first)


def _swallowing_line(records: Records, text: str, delimiter: str) -> int | None:
    """Find a record of several lines, each of which would fit the table without the quotes."""
    rows = records.rows
    if not rows["quoting"].any():
        return None
    starts = np.append(rows["line"] - rows["line"][0], text.count("\n") + 1)
    is_long = (np.diff(starts) > 1) & (rows["count"] > 1) & (rows["quoting"] == Quoting.QUOTED)
    lines = text.split("\n") if is_long.any() else []
    for at in np.flatnonzero(is_long).tolist():
        separators = {line.count(delimiter) for line in lines[starts[at] : starts[at + 1]]}
        if separators == {rows["count"][at] - 1}:
            return int(rows["line"][at])
    return None


def _head(blocks: Iterator[tuple[int, str]], expect: Sequence[str], *, live: bool) -> str:
    head = ""
    for number, block in blocks:
        head = block if number == 1 else f"{head}\n{block}"
        if _is_enough(head, expect, live=live):
            break
    return head


def _is_enough(head: str, expect: Sequence[str], *, live: bool) -> bool:
    """Tell whether the header and a row must have arrived. A pipe is not kept waiting for more."""
    if head.count("\n") >= MAX_HEADER_ROW or len(head) > MAX_LINE_LENGTH:
        return True
    if not live:
        return False
    rows = [row for row in _probe(head, _choose_delimiter(head, expect)) if any(row)]
    if any(count_expected(row, expect) for row in rows[:-1]):
        return True
    if len(rows) < 2 or span(rows[-2]) < span(rows[-1]):
        return False
    return span(rows[-1]) > 1 or not expect or is_number(rows[-1][0])


def _choose_delimiter(head: str, expect: Sequence[str]) -> str:
    present = [delimiter for delimiter in _DELIMITERS if delimiter in head]
    return max([_NO_DELIMITER, *present], key=lambda each: _fitness(head, each, expect))


def _fitness(head: str, delimiter: str, expect: Sequence[str]) -> tuple[int, float, int]:
    """Rank a delimiter by the names that it finds, then by the share of rows that it explains.

    Having no delimiter scores 1: less than one that makes a table, more than one that does not.
    """
    rows = _probe(head, delimiter)
    if not any(map(any, rows)):
        return 0, 0, 0
    at = find_header(rows, expect) or 0
    header, *body = filter(any, rows[at:])
    found = count_expected(header, expect)
    if delimiter == _NO_DELIMITER:
        return found, 1, -at
    width = span(header)
    fitting = sum(width <= len(row) and span(row) <= len(header) for row in body)
    if len(header) < 2:
        return found * (fitting == len(body)), 0, -at
    if any(map(any, rows[:at])) and 2 * fitting < len(body):
        return found, 0, -at
    return found, 1 + (1 + fitting) / sum(map(any, rows)), -at


def _probe(head: str, delimiter: str) -> list[Row]:
    lines = head.split("\n", MAX_HEADER_ROW)[:MAX_HEADER_ROW]
    return split_records("\n".join(lines), delimiter).head()


def _unclosed_quote(path: str | Path, line: int) -> DataError:
    return DataError(
        f"{source_name(path)}, line {line}, opens a quote that is not closed. Close it; a quote "
        'inside a cell is written twice, as in "5"" disk".'
    )
