"""The margin learner: an averaged perceptron that also learns from narrow wins."""

from dataclasses import dataclass

import numpy as np

from hyperbit import progress
from hyperbit.arrays import Array, Floats, Integers
from hyperbit.core import kernels
from hyperbit.core.hypervectors import Hypervectors
from hyperbit.core.space import Space
from hyperbit.learning.weights import ClassWeights

_STEPS_PER_CALL = 4096
_LARGEST_WEIGHT = np.iinfo(np.int16).max - _STEPS_PER_CALL
_WORK_PER_CALL = 1 << 33  # weights read: keeps Ctrl-C prompt with thousands of classes
_STEPS_WANTED = 400_000
_FEWEST_EPOCHS, _MOST_EPOCHS = 4, 24
_RARE_CLASS_RATIO = 8


@dataclass(frozen=True)
class MarginFit:
    weights: ClassWeights
    unit: float
    """A score times this is on a scale that fits to more or fewer rows share."""


def epochs_for(rows: int) -> int:
    return min(max(_STEPS_WANTED // rows, _FEWEST_EPOCHS), _MOST_EPOCHS)


def fit_margin(
    vectors: Hypervectors,
    labels: Integers,
    classes: int,
    schedule: Integers,
    margin: float | Floats,
    bits: int,
    epochs: int,
    start: Array | None = None,
) -> MarginFit:
    """Learn from the rows that `schedule` lists, each as often an epoch as it is listed.

    A row teaches when it leads by no more than `margin`. For 8 bits the unit is the score that one
    update adds, so a wider margin is a softer fit. For 1 bit it is a stranger's spread of scores.
    """
    dim = vectors.dim
    weights = kernels.aligned_zeros((classes, 64 * vectors.words.shape[1]), np.int16)
    if start is not None:
        weights[:, :dim] = np.rint(start)
    margins = np.broadcast_to(margin * (dim if bits == 8 else dim**0.5), len(labels)).astype(np.int64)
    labels, schedule = labels.astype(np.int32), schedule.astype(np.int32)
    steps = max(min(_STEPS_PER_CALL, _WORK_PER_CALL // weights.size, len(schedule) // 2), 1)
    total, summed = np.zeros(weights.shape, np.float32), 0
    for epoch in range(epochs):
        order = schedule[shuffled(len(schedule), f"epoch {epoch}")]
        updates = 0
        for first in range(0, len(order), steps):
            largest = max(int(weights.max()), -int(weights.min()))
            if largest > _LARGEST_WEIGHT:
                weights //= 2
            shift = 0 if bits == 1 else (largest // 128).bit_length()
            chunk = order[first : first + steps]
            updates += kernels.margin_epoch(
                vectors.words, dim, labels, chunk, margins, weights, shift, bits == 1
            )
            if epoch >= epochs // 3:
                total += weights
                summed += 1
        progress.report("training epochs", epoch + 1, epochs)
        if not updates:
            total, summed = weights.astype(np.float32), 1
            break
    if bits == 1:
        return MarginFit(ClassWeights.signs(weights[:, :dim]), dim**-0.5)
    quantized, step = ClassWeights.quantized(total[:, :dim] / summed)
    return MarginFit(quantized, step / dim)


def lift_rare_classes(rows: Integers, labels: Integers) -> Integers:
    """Return `rows` with repeats, so that no class has under an eighth of the largest's turns."""
    counts = np.bincount(labels[rows])
    repeats = np.rint(counts.max() / _RARE_CLASS_RATIO / np.maximum(counts, 1))
    # The lift never more than doubles an epoch, however many rare classes there are.
    extra = np.maximum(repeats - 1, 0)
    extra *= min(len(rows) / max(extra @ counts, 1), 1)
    return np.repeat(rows, 1 + extra.astype(int)[labels[rows]])


def shuffled(count: int, name: str) -> Array:
    """Return a permutation that is the same on every machine and in every release of NumPy."""
    return Space().family_keys(count, name).argsort()
