"""Windows of a long table: the series of the last so many rows."""

import numpy as np

from hyperbit.schema.series import Series
from hyperbit.schema.table import Table


def windows_ending_at_rows(table: Table, window: int) -> Series[Table]:
    """Return the window that ends at each row. The first rows have shorter ones."""
    ends = np.arange(1, len(table) + 1)
    return Series(table, np.maximum(ends - window, 0), ends)


class Slider:
    """Gives the batches of a table the windows that their rows would have in the whole of it."""

    def __init__(self, window: int) -> None:
        self._window = window
        self._tail: list[Table] = []

    def __call__(self, batch: Table) -> Series[Table]:
        table = Table.concat([*self._tail, batch])
        self._tail = [table.take(slice(max(len(table) - self._window + 1, 0), None))]
        return windows_ending_at_rows(table, self._window)[len(table) - len(batch) :]
