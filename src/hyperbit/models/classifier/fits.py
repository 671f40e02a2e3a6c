"""The learners in the form that a trial runs them."""

from hyperbit.arrays import Array, Integers
from hyperbit.core.hypervectors import Hypervectors
from hyperbit.learning.bundle import bundle_weights
from hyperbit.learning.margin import fit_margin, lift_rare_classes
from hyperbit.learning.signs import fit_signs
from hyperbit.learning.statistics import class_sums
from hyperbit.learning.weights import ClassWeights
from hyperbit.models.classifier.sample import even_sample
from hyperbit.models.classifier.trials import Fit

_SIGN_ROWS = 4096


def margin_fit(margin: float, epochs: int, bits: int = 8) -> Fit:
    def fit(
        vectors: Hypervectors, labels: Integers, classes: int, rows: Integers
    ) -> tuple[ClassWeights, float]:
        schedule = lift_rare_classes(rows, labels)
        weights = fit_margin(vectors, labels, classes, schedule, margin, epochs)
        return in_bits(weights, bits, vectors, schedule)

    return fit


def bundle_fit(bits: int = 8) -> Fit:
    def fit(
        vectors: Hypervectors, labels: Integers, classes: int, rows: Integers
    ) -> tuple[ClassWeights, float]:
        return bundle_weights(class_sums(vectors[rows], labels[rows], classes), bits), 1.0

    return fit


def in_bits(
    weights: Array, bits: int, vectors: Hypervectors, rows: Integers
) -> tuple[ClassWeights, float]:
    """Return real weights in 8 bits, or in 1 bit fitted to some of `rows`, and a step's size."""
    if bits == 8:
        return ClassWeights.quantized(weights)
    return fit_signs(weights, vectors[rows[even_sample(len(rows), _SIGN_ROWS)]].bipolar)
