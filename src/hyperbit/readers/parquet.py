"""Tables from Parquet files, through DuckDB."""

import glob
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from hyperbit.errors import DataError, quoted
from hyperbit.schema.cells import as_cells
from hyperbit.schema.grid import ColumnGrid, Origin
from hyperbit.schema.table import Table, check_width

_CELLS_AT_ONCE = 1 << 21
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
    "threads": 1,
}
_NUMPY_TYPES = re.compile(
    r"BOOLEAN|FLOAT|DOUBLE|DATE|TIMESTAMP[\w ]*|U?(TINY|SMALL|BIG)?INT(EGER)?"
)
_FILE = "read_parquet($file, hive_partitioning = false{})"


def read_parquet(path: Path) -> Iterator[Table]:
    # DuckDB takes a name for a pattern or a URL; an escaped absolute path is neither.
    file = glob.escape(str(path.resolve()))
    try:
        with duckdb.connect(config=_SETTINGS) as database:
            yield from _tables(database, file, str(path))
    except (duckdb.Error, UnicodeError) as error:
        raise DataError(
            f"{path} is a damaged or unfinished Parquet file ({quoted(error)}). Copy it again."
        ) from None


def _tables(database: duckdb.DuckDBPyConnection, file: str, source: str) -> Iterator[Table]:
    def query(text: str) -> duckdb.DuckDBPyConnection:
        return database.execute(text, {"file": file})

    described = query(f"DESCRIBE FROM {_FILE.format('')}").fetchall()
    check_width(len(described), source)
    # pandas stores a shuffled frame's row numbers as a column, which is no part of the data.
    kept = {
        name: (at, kind)
        for at, (name, kind, *_) in enumerate(described, 1)
        if name != "__index_level_0__"
    }
    selection = ", ".join(f"{_as_numpy(f'#{at}', kind)} AS c{at}" for at, kind in kept.values())
    count = query(f"SELECT count(*) FROM {_FILE.format('')}").fetchall()[0][0]
    step = _CELLS_AT_ONCE // len(described) + 1
    for start in range(0, max(count, 1), step):
        arrays: dict[str, Any] = query(
            f"SELECT {selection} FROM {_FILE.format(', file_row_number = true')} "
            f"WHERE file_row_number >= {start} AND file_row_number < {start + step}"
        ).fetchnumpy()
        columns = [as_cells(array, source) for array in arrays.values()]
        length = len(columns[0])
        if length != min(step, count - start):
            raise duckdb.InvalidInputException("it has fewer rows than it claims")
        origin = Origin(source, "row", np.arange(start + 1, start + 1 + length))
        yield Table(tuple(kept), ColumnGrid(columns, length), origin)


def _as_numpy(column: str, kind: str) -> str:
    """Return SQL for a column in a type that NumPy holds exactly, which is text if no other."""
    if kind == "INTERVAL":
        return f"epoch({column})"
    return column if _NUMPY_TYPES.fullmatch(kind) else f"{column}::VARCHAR"
