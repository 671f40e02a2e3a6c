"""Sums over windows that look only backwards."""

import numpy as np

from hyperbit.arrays import Array, Integers


def trailing_sums(rows: Array, lengths: int | Integers) -> Integers:
    """Return the sum of each row and those before it: `lengths` in all, or as many as there are."""
    totals = np.zeros((len(rows) + 1, *rows.shape[1:]), np.int64)
    np.cumsum(rows, axis=0, out=totals[1:])  # a total may wrap around; a difference is still right
    sums: Integers = totals[1:] - totals[np.maximum(np.arange(1, len(totals)) - lengths, 0)]
    return sums
