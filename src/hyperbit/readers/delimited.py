"""Records from CSV in any dialect."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from hyperbit.errors import DataError
from hyperbit.limits import MAX_COLUMNS, MAX_LINE_LENGTH
from hyperbit.readers.header import HEAD_ROWS, Row, count_expected, find_header, span
from hyperbit.readers.records import QUOTED_GAP, SEPARATOR, Records
from hyperbit.readers.streams import source_name
from hyperbit.readers.text import read_blocks
from hyperbit.schema.numbers import is_number

_DELIMITERS = "\t;|,"  # in a tie, the comma is the likeliest to be part of a cell
_NO_DELIMITER = SEPARATOR
_PROBED_CELLS = 1 << 13
_DECLARATION = re.compile(r'"?sep=([^"\n])"?\1*(?:\n|$)', re.I)


def read_delimited(path: str | Path, expect: Sequence[str], *, live: bool) -> Iterator[Records]:
    """Yield every row, titles and blank ones too. The first yield reaches past the header."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_LINE_LENGTH))
    source = source_name(path)
    blocks = read_blocks(path, live=live)
    head = ""
    for number, block in blocks:
        head = block if number == 1 else f"{head}\n{block}"
        if _is_enough(head, expect, live=live):
            break
    first = 1
    if declared := _DECLARATION.match(head):
        first, head = 2, head[declared.end() :]
    delimiter = declared[1] if declared else _choose_delimiter(head, expect)
    unclosed = ""
    for number, block in chain([(first, head)], blocks):
        text = unclosed + block.replace(SEPARATOR, " ")
        first = number - unclosed.count("\n")
        records, unclosed = _split(text, first, delimiter, source)
        if records.rows:
            yield records
        first += text.count("\n") + 1 - unclosed.count("\n")
        if len(unclosed) > MAX_LINE_LENGTH:
            break
    if unclosed:
        raise _unclosed_quote(source, first)


def _is_enough(head: str, expect: Sequence[str], *, live: bool) -> bool:
    """Tell whether the header and a row must have arrived. A pipe is not kept waiting for more."""
    if head.count("\n") >= HEAD_ROWS or len(head) > MAX_LINE_LENGTH:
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
    rows, length = [], 0
    lines = head.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
        rows.append([cell.strip() for cell in row[: MAX_COLUMNS + 1]])
        length += len(row)
        if length > _PROBED_CELLS and len(rows) > 8:
            break
    return rows


def _split(text: str, first: int, delimiter: str, source: str) -> tuple[Records, str]:
    """Return the records in some lines, and the lines of a last one whose quote is still open."""
    if '"' not in text:
        rows = text.replace(delimiter, SEPARATOR).split("\n")
        return Records(rows, np.arange(first, first + len(rows))), ""
    lines = text.split("\n")
    reader = csv.reader([*lines, ""], delimiter=delimiter, skipinitialspace=True)
    rows = list(map(SEPARATOR.join, reader))
    if len(rows) <= len(lines):
        return _split_long_records(lines, first, delimiter, source)
    rows = [row or _gap(line) for row, line in zip(rows, lines, strict=False)]
    return Records(rows, np.arange(first, first + len(rows))), ""


def _split_long_records(
    lines: list[str], first: int, delimiter: str, source: str
) -> tuple[Records, str]:
    """As `_split`, where some quoted cell runs over a line end."""
    ended = [line + "\n" for line in lines]
    reader = csv.reader([*ended, "\n"], delimiter=delimiter, skipinitialspace=True)
    rows, starts, start = [], [], 0
    for row in reader:
        if reader.line_num > len(lines):
            break
        if reader.line_num > start + 1:
            _check_quotes("".join(ended[start : reader.line_num]), delimiter, source, first + start)
        rows.append(SEPARATOR.join(row) or _gap(lines[start]))
        starts.append(first + start)
        start = reader.line_num
    return Records(rows, np.array(starts, np.intp)), "".join(ended[start:])


def _gap(line: str) -> str:
    return QUOTED_GAP if '"' in line else ""


def _check_quotes(record: str, delimiter: str, source: str, line: int) -> None:
    """Refuse a stray quote, which would swallow every row up to the next one."""
    end = re.escape(delimiter)
    cell = f' *+(?:"(?:[^"]++|"")*+" *|(?!")[^{end}\n]*+)'
    if not re.fullmatch(f"{cell}(?:{end}{cell})*+\n", record):
        raise _unclosed_quote(source, line)


def _unclosed_quote(source: str, line: int) -> DataError:
    return DataError(
        f"{source}, line {line}, opens a quote that is not closed. Close it; a quote inside a "
        'cell is written twice, as in "5"" disk".'
    )
