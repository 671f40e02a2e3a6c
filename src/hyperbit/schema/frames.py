"""Cells from pandas, Polars and Arrow, through Narwhals, which loads only when one arrives."""

from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from hyperbit.arrays import Array, Floats
from hyperbit.errors import DataError, quoted
from hyperbit.schema.cells import as_cells
from hyperbit.schema.grid import Grid, Rows

_LIBRARIES = frozenset({"pandas", "polars", "pyarrow", "modin", "cudf", "narwhals"})
_FEW_ROWS = 16


class FrameGrid(Grid):
    """A Narwhals frame. Only the columns in use are converted; others may hold anything."""

    def __init__(self, frame: Any) -> None:
        self.keys: list[Any] = frame.columns
        self._frame = frame
        self._columns: dict[int, Array] = {}

    def __len__(self) -> int:
        return len(self._frame)

    def cells(self, index: int) -> Array:
        if index not in self._columns:
            key = self.keys[index]
            self._columns[index] = _cells(self._frame.get_column(key), f"column {quoted(key)}")
        return self._columns[index]

    def take(self, rows: Rows) -> Grid:
        return FrameGrid(self._frame[np.arange(len(self))[rows]])

    def plain_numbers(self, indices: slice | list[int]) -> Floats | None:
        every = list(range(len(self.keys)))
        wanted = every[indices] if isinstance(indices, slice) else indices
        if len(wanted) == 1:
            cells = self.cells(wanted[0])
            return cells[:, None].astype(np.float64) if cells.dtype.kind in "biuf" else None
        if not wanted:
            return None
        frame = self._frame if wanted == every else self._frame[:, wanted]
        if frame.implementation.is_pandas():  # its own conversion is many times quicker
            matrix = np.asarray(frame.to_native())
        elif all(dtype.is_float() or dtype.is_integer() for dtype in frame.schema.dtypes()):
            matrix = frame.to_numpy()
        else:
            return None
        return np.array(matrix, np.float64, order="C") if matrix.dtype.kind in "iuf" else None


class SmallFrameGrid(Grid):
    """A few rows from pandas or Polars, where Narwhals would cost more than the prediction.

    It answers only for plain numbers and strings, and leaves all else to a `FrameGrid`.
    """

    def __init__(self, frame: Any, keys: list[Any], values: Array) -> None:
        self.keys = keys
        self._frame = frame
        self._values = values

    def __len__(self) -> int:
        return len(self._values)

    def cells(self, index: int) -> Array:
        cells = self._values[:, index]
        return cells if set(map(type, cells)) == {str} else self._general.cells(index)

    def take(self, rows: Rows) -> Grid:
        return self._general.take(rows)

    def plain_numbers(self, indices: slice | list[int]) -> Floats | None:
        values = self._values[:, indices]
        kind = values.dtype.kind
        if kind in "iuf" or (kind == "O" and set(map(type, values.flat)) <= {float, int}):
            return np.array(values, np.float64, order="C")
        return self._general.plain_numbers(indices)

    @cached_property
    def _general(self) -> FrameGrid:
        import narwhals

        return FrameGrid(narwhals.from_native(self._frame))


def is_from_frame_library(data: Any) -> bool:
    return any(base.__module__.partition(".")[0] in _LIBRARIES for base in type(data).__mro__)


def frame_grid(frame: Any) -> FrameGrid | SmallFrameGrid | None:
    """Return a frame's cells, or None if it is not a frame."""
    if type(frame).__name__ == "DataFrame" and 0 < len(frame) <= _FEW_ROWS:
        library = type(frame).__module__.partition(".")[0]
        if library == "pandas":
            return SmallFrameGrid(frame, frame.columns.tolist(), frame.to_numpy())
        if library == "polars":
            values = np.fromiter(chain.from_iterable(frame.rows()), object).reshape(frame.shape)
            return SmallFrameGrid(frame, frame.columns, values)
    import narwhals

    try:
        wrapped = narwhals.from_native(frame, pass_through=True)
    except narwhals.exceptions.DuplicateError as error:
        raise DataError(f"the frame needs a name for each column. {error}") from None
    if isinstance(wrapped, narwhals.LazyFrame):
        raise DataError("the frame is lazy. Call .collect() on it first.")
    return FrameGrid(wrapped) if isinstance(wrapped, narwhals.DataFrame) else None


def series_cells(series: Any, name: str) -> Array | None:
    """Return a series' cells, or None if it is not a series."""
    import narwhals

    wrapped = narwhals.from_native(series, series_only=True, pass_through=True)
    return _cells(wrapped, name) if isinstance(wrapped, narwhals.Series) else None


def _cells(series: Any, name: str) -> Array:
    dtype = series.dtype
    if getattr(dtype, "time_zone", None):
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    # NumPy would turn whole numbers with gaps into floats, and so round long IDs.
    if dtype.is_float() or dtype.is_temporal() or (dtype.is_integer() and not series.null_count()):
        return as_cells(np.asarray(series.to_numpy()), name)
    return as_cells(series.to_list(), name)
