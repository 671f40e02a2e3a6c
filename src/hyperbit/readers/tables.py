"""Tables from files."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hyperbit.readers.text import read_text
from hyperbit.schema.cells import text_cells
from hyperbit.schema.grid import ColumnGrid, Origin
from hyperbit.schema.table import Table


def read_table(path: str | Path, expect: Sequence[str] = ()) -> Table:
    header, *rows = filter(None, csv.reader(io.StringIO(read_text(path))))
    columns = [text_cells([row[index] for row in rows]) for index in range(len(header))]
    origin = Origin(str(path), "line", np.arange(2, len(rows) + 2))
    return Table(tuple(header), ColumnGrid(columns, len(rows)), origin)


def read_batches(
    path: str | Path, rows: int = 65536, expect: Sequence[str] = ()
) -> Iterator[Table]:
    table = read_table(path, expect)
    for start in range(0, len(table), rows):
        yield table.take(slice(start, start + rows))
