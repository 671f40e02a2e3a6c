"""Ridge regression from summed products alone: the classifier's and the reservoir's readout."""

import numpy as np

from hyperbit.arrays import Floats


def solve_ridge(gram: Floats, cross: Floats, penalty: float | Floats) -> Floats:
    """Return the weights, (features, outputs), that minimise |X w - y|² + Σ penalty w².

    `gram` is XᵀX and `cross` is Xᵀy. The penalty is one number, or one for each feature.
    """
    system = gram.copy()
    system[np.diag_indices_from(system)] += penalty
    return np.linalg.solve(system, cross).astype(np.float64, copy=False)
