"""Training 1-bit weights.

The signs of good weights are bad weights. Here each bit is set in turn, with the 1-bit weights
already chosen in the loop, so that it cancels the error that they leave in the rows' scores.
"""

import numpy as np

from hyperbit import progress
from hyperbit.arrays import Array
from hyperbit.learning.weights import ClassWeights

_BLOCK = 128
_SWEEPS = 2
_TARGET_SIZE = 0.4  # targets well inside ±1 leave the signs room to cancel errors
_PULL = 2  # towards the target, against the rows: without it the signs fit those rows alone


def fit_signs(weights: Array, rows: Array) -> tuple[ClassWeights, float]:
    """Return signs that score `rows` as `weights` do, and the real size of one step.

    Only rowsᵀ rows matters, so any factor of a Gram matrix will do for `rows`.
    """
    centred = weights - weights.mean(axis=0)
    step = float(np.abs(centred).mean()) / _TARGET_SIZE or 1.0
    target = np.ascontiguousarray(centred.T / step, np.float32)
    dim, classes = target.shape
    signs, current = np.empty(target.shape, np.int8), target.copy()
    errors = np.zeros((len(rows), classes), np.float32)
    for sweep in range(_SWEEPS):
        for first in range(0, dim, _BLOCK):
            block = slice(first, first + _BLOCK)
            columns = rows[:, block].astype(np.float32)
            before = current[block].copy()
            signs[block] = _set_block(
                columns.T @ columns, columns.T @ errors, target[block], current[block]
            )
            errors += columns @ (current[block] - before)
            progress.report("1-bit weights", sweep * dim + first, _SWEEPS * dim)
    return ClassWeights.signs(signs.T), step


def _set_block(products: Array, slopes: Array, target: Array, current: Array) -> Array:
    """Return each bit's signs, and leave them in `current` less their mean over the classes."""
    classes = target.shape[1]
    # Choice k sets the k highest classes. What all classes share decides nothing, so it is free.
    choices = np.arange(1, classes + 1, dtype=np.float32)
    costs = choices * (classes - choices) / classes
    means = 2 * choices / classes - 1
    changes, signs = np.zeros_like(target), np.empty_like(target)
    wanted = (current + _PULL * target) / (1 + _PULL)
    gains = 1 / ((1 + _PULL) * products.diagonal())
    for bit in range(len(target)):
        best = wanted[bit] - gains[bit] * (slopes[bit] + products[bit] @ changes)
        order = best.argsort()[::-1]
        choice = (best[order].cumsum() - costs).argmax()
        signs[bit] = -1
        signs[bit, order[: choice + 1]] = 1
        changes[bit] = signs[bit] - means[choice] - current[bit]
    current += changes
    return signs
