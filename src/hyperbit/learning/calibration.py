"""From scores to probabilities: softmax(sharpness × scores), and how the sharpness is found."""

import numpy as np

from hyperbit.arrays import Array, Floats, Integers
from hyperbit.learning.statistics import ClassStatistics
from hyperbit.learning.weights import ClassWeights

_NEWTON_STEPS = 30


def probabilities(scores: Array, sharpness: float) -> Floats:
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)) * sharpness)
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


def fit_sharpness(scores: Floats, labels: Integers) -> float:
    """Return the sharpness that makes held-out labels likeliest.

    As in Platt's scaling, one imagined row is wrong: a few rows, all right, prove no certainty.
    """
    rows, classes = scores.shape
    scores = scores - scores.max(axis=1, keepdims=True)
    doubt = 1 / (rows + 2)
    wanted = (1 - doubt) * scores[np.arange(rows), labels].mean() + doubt * scores.mean()
    if classes == 1 or wanted <= scores.mean():
        return 0.0
    sharpness = 0.0
    # The expected score rises with the sharpness, ever more slowly, so Newton's steps converge.
    for _ in range(_NEWTON_STEPS):
        shares = probabilities(scores, sharpness)
        means = (shares * scores).sum(axis=1)
        slope = ((shares * scores * scores).sum(axis=1) - means * means).mean()
        change = (wanted - means.mean()) / max(slope, 1e-300)
        sharpness = max(sharpness + change, sharpness / 2)
        if abs(change) < 1e-2 * sharpness:
            break
    return float(sharpness)


def sharpness_from_sums(weights: ClassWeights, statistics: ClassStatistics) -> float:
    """Return the sharpness of weights that are like the class means, with no rows to try."""
    directions = weights.values.astype(np.float64)
    return gaussian_sharpness(directions, statistics.new_row_scores(directions), statistics)


def gaussian_sharpness(
    directions: Floats, mean_scores: Floats, statistics: ClassStatistics, inflation: float = 1.0
) -> float:
    """Return the sharpness that is right if a class's lead over its nearest rival is Gaussian."""
    classes = np.arange(len(directions))
    leads = mean_scores.diagonal()[:, None] - mean_scores
    leads[classes, classes] = np.inf
    rivals = leads.argmin(axis=1)
    shares = statistics.counts / statistics.counts.sum()
    lead = shares @ leads[classes, rivals].clip(0)
    variance = inflation * shares @ statistics.variances(directions - directions[rivals])
    return float(2 * lead / variance) if len(classes) > 1 and lead else 0.0


def brier_scores(shares: Floats, labels: Integers) -> Floats:
    """Return the squared error of each row's probabilities."""
    errors: Floats = np.square(shares).sum(axis=1) - 2 * shares[np.arange(len(labels)), labels] + 1
    return errors
