"""What a gap in a series stands for."""

import numpy as np

from hyperbit.arrays import Array
from hyperbit.encoders.scales import GAP, TOP
from hyperbit.schema.series import Series


def bridged(series: Series[Array]) -> Series[Array]:
    """Return the series end to end, with no gaps. Each is bridged from its own readings alone.

    Steps at either end with no reading at all are padding, and go; one is left of a series that has
    no others. A gap takes its channel's last reading, or else its first, or else TOP / 2.
    """
    readings = series.steps[series.rows()]
    laid: Series[Array] = Series.end_to_end(readings, series.lengths)
    is_known = readings != GAP
    if is_known.all():
        return laid
    rows = np.arange(len(readings), dtype=np.int32)[:, None]
    known_rows = np.where(is_known, rows, -1)
    last = np.maximum.reduceat(known_rows, laid.starts)  # (series, channels)
    first = np.minimum.reduceat(np.where(is_known, rows, len(rows) - 1), laid.starts)
    sources = np.maximum(np.maximum.accumulate(known_rows), first.repeat(laid.lengths, axis=0))
    readings = np.take_along_axis(readings, sources, axis=0)
    readings[(last < 0).repeat(laid.lengths, axis=0)] = TOP // 2

    is_empty = last.max(axis=1) < 0
    starts = np.where(is_empty, laid.starts, first.min(axis=1))
    kept = Series(readings, starts, np.where(is_empty, starts, last.max(axis=1)) + 1)
    return Series.end_to_end(readings[kept.rows()], kept.lengths)
