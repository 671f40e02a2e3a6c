"""The bundle learner: a class is the sum of its examples. All is integer, as on a device."""

import math

import numpy as np

from hyperbit.arrays import Integers
from hyperbit.learning.weights import ClassWeights

_SUM_BITS = 14
_ROOT_MEAN_SQUARE = 48  # of a class's weights; a byte then reaches 2.6 standard deviations


def bundle_weights(sums: Integers, bits: int) -> ClassWeights:
    """Return the weights for each class's sum of vectors. No class depends on another."""
    if bits == 1:
        return ClassWeights.signs(2 * sums + np.arange(sums.shape[1]) % 2)  # ties alternate
    return ClassWeights(np.array([_to_one_length(row) for row in sums], np.int8), 8)


def _to_one_length(sums: Integers) -> Integers:
    """Scores of equally long weights compare as cosines do, so large classes gain nothing."""
    sizes = np.abs(sums)
    sizes >>= max(int(sizes.max()).bit_length() - _SUM_BITS, 0)
    root = max(math.isqrt((int(sizes @ sizes) << 16) // len(sizes)), 1)  # with 8 fractional bits
    weights: Integers = np.minimum((sizes * (_ROOT_MEAN_SQUARE << 8) + root // 2) // root, 127)
    return weights * np.sign(sums)
