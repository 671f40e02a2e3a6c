"""Which columns of the steps are channels, and their scales."""

from dataclasses import replace

import numpy as np

from hyperbit.arrays import Flags, Floats
from hyperbit.encoders.columns import Columns
from hyperbit.encoders.scales import TOP
from hyperbit.encoders.survey import survey
from hyperbit.errors import DataError, listed
from hyperbit.schema.table import Table

_FEWEST_TICKS = 16
_TICKS_A_RESET = 500


def survey_channels(steps: Table, *, may_have_clocks: bool) -> Columns:
    """Keep the numbers that vary. A reading has room for twice their range."""
    columns = survey(steps)
    is_number = [name in columns.numbers and name not in columns.dates for name in columns.names]
    if not any(is_number):
        raise DataError(
            f"{steps.source} has no column of numbers that vary, so it holds no series. "
            f"Its columns are: {listed(steps.names)}."
        )
    columns = columns.select(np.array(is_number), "not a number", segments=1)
    if may_have_clocks and not (is_clock := _only_rises(steps.numbers(columns.numbers))).all():
        # A clock would tell the classes apart by when they were recorded.
        columns = columns.select(~is_clock, "only rises, as a clock does")

    scales = columns.scales
    with np.errstate(over="ignore"):
        low = np.nan_to_num(scales.low - TOP / 2 / scales.gain)
    return replace(columns, scales=replace(scales, low=low, gain=scales.gain / 2))


def _only_rises(values: Floats) -> Flags:
    ticks, resets = (values[1:] > values[:-1]).sum(axis=0), (values[1:] < values[:-1]).sum(axis=0)
    rises: Flags = ticks >= np.maximum(_FEWEST_TICKS, _TICKS_A_RESET * resets)
    return rises
