"""Ridge regression from summed products alone: the classifier's and the reservoir's readout."""

import numpy as np

from hyperbit.arrays import Floats
from hyperbit.core.space import Space
from hyperbit.learning.calibration import modelled_sharpness
from hyperbit.learning.margin import rare_class_lifts
from hyperbit.learning.signs import fit_signs
from hyperbit.learning.statistics import ClassStatistics
from hyperbit.learning.weights import ClassWeights

_FIRST_PENALTY = 0.25  # times the dimension, as are its bounds
_PENALTY_BOUNDS = (0.02, 20.0)
_PROBES = 16


def solve_ridge(gram: Floats, cross: Floats, penalty: float | Floats) -> Floats:
    """Return the weights, (features, outputs), that minimise |X w - y|² + Σ penalty w².

    `gram` is XᵀX and `cross` is Xᵀy. The penalty is one number, or one for each feature.
    """
    system = gram.copy()
    system[np.diag_indices_from(system)] += penalty
    return np.linalg.solve(system, cross).astype(np.float64, copy=False)


def ridge_class_weights(statistics: ClassStatistics, bits: int) -> tuple[ClassWeights, float]:
    """Return the weights whose scores best give 1 for a row's class, and their sharpness."""
    gram, rows, dim = statistics.gram.matrix(), int(statistics.counts.sum()), statistics.dim
    penalty = _FIRST_PENALTY * dim
    weights, freedom, residual = _solve_classes(gram, statistics, penalty)
    # One step of MacKay's rule: the penalty is the noise's variance over the weights'.
    noise = residual / max(rows - freedom, 1)
    penalty = noise * freedom / max(float(np.square(weights).sum()), 1e-300)
    penalty = float(np.clip(penalty / dim, *_PENALTY_BOUNDS)) * dim
    weights, freedom, _ = _solve_classes(gram, statistics, penalty)

    # In full, the lift would raise a rare class's noise above the others' signal.
    lifts = np.sqrt(rare_class_lifts(statistics.counts))
    weights *= lifts[:, None]
    # Left out of the fit, a row's error would be this many times larger.
    optimism = rows / max(rows - freedom, 1e-3)
    # An empirical rule: the more classes, the more the scores' spread overstates the doubt.
    inflation = optimism**2 * (4 / len(weights)) ** (1 / 3)
    sharpness = modelled_sharpness(
        weights, statistics, lambda own, rival: lifts - optimism * (lifts - own + rival), inflation
    )
    if bits == 8:
        quantized, step = ClassWeights.quantized(weights)
    else:
        gram[np.diag_indices(dim)] += 1  # so that a factor exists, however few the rows
        quantized, step = fit_signs(weights, np.linalg.cholesky(gram).T)
    return quantized, sharpness * step


def _solve_classes(
    gram: Floats, statistics: ClassStatistics, penalty: float
) -> tuple[Floats, float, float]:
    """Return the weights, the degrees of freedom that they use, and their squared error."""
    probes = Space(statistics.dim).random(_PROBES, "trace probes").bipolar
    solved = solve_ridge(gram, np.vstack([probes, statistics.sums], dtype=float).T, penalty).T
    # Random probes give the inverse's trace for far less than the inverse costs.
    freedom = statistics.dim - penalty * float((solved[:_PROBES] * probes).sum()) / _PROBES
    weights, rows = solved[_PROBES:], int(statistics.counts.sum())
    residual = rows - float((weights * (statistics.sums + penalty * weights)).sum())
    return (
        weights,
        min(max(freedom, 0), rows * statistics.dim / (statistics.dim + penalty)),
        residual,
    )
