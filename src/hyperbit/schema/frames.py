"""Cells from pandas, Polars and Arrow, through Narwhals, which loads only when one arrives."""

from typing import Any

import numpy as np

from hyperbit.arrays import Array
from hyperbit.schema.cells import as_cells

_LIBRARIES = frozenset({"pandas", "polars", "pyarrow", "modin", "cudf", "narwhals"})


def is_from_frame_library(data: Any) -> bool:
    return any(base.__module__.partition(".")[0] in _LIBRARIES for base in type(data).__mro__)


def frame_columns(frame: Any) -> dict[Any, Array] | None:
    """Return a frame's cells by column name, or None if it is not a frame."""
    import narwhals

    wrapped = narwhals.from_native(frame, eager_only=True, pass_through=True)
    if not isinstance(wrapped, narwhals.DataFrame):
        return None
    return {series.name: _cells(series, str(series.name)) for series in wrapped.iter_columns()}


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
