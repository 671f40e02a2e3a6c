"""From scores to probabilities: softmax(sharpness × scores), and how the sharpness is found."""

import numpy as np

from hyperbit.arrays import Array, Floats, Integers
from hyperbit.learning.statistics import ClassStatistics
from hyperbit.learning.weights import ClassWeights

_NEWTON_STEPS = 30
_LEAST_LEAD_KEPT = 0.25


def probabilities(scores: Array, sharpness: float) -> Floats:
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)) * sharpness)
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


def fit_sharpness(scores: Array, labels: Integers) -> float:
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
    return modelled_sharpness(directions, statistics.new_row_scores(directions), statistics)


def modelled_sharpness(
    directions: Floats, new_scores: Floats, statistics: ClassStatistics, inflation: float = 1.0
) -> float:
    """Return the rate at which the odds fall if a class's lead over its rival is Laplacian.

    Real leads have such tails; taking them for Gaussian gives far too much confidence.
    `new_scores` are the mean scores expected of each class's new rows, and `inflation` is how many
    times more those rows' scores vary than the training rows' do.
    """
    classes = np.arange(len(directions))
    seen_scores = statistics.means @ directions.T
    rivals = (seen_scores - np.diag(np.full(len(classes), np.inf))).argmax(axis=1)
    shares = statistics.counts / statistics.counts.sum()
    seen_lead, lead = (
        shares @ (s.diagonal() - s[classes, rivals]) for s in (seen_scores, new_scores)
    )
    lead = max(lead, _LEAST_LEAD_KEPT * seen_lead)
    if lead <= 0:
        return 0.0
    variance = inflation * shares @ statistics.variances(directions - directions[rivals])
    # One imagined row a class misses by the whole lead, since a few rows show too little spread.
    spare = statistics.counts.sum() - len(classes)
    variance = (spare * variance + len(classes) * lead**2) / (spare + len(classes))
    return float((2 / variance) ** 0.5)


def brier_scores(shares: Floats, labels: Integers) -> Floats:
    """Return the squared error of each row's probabilities."""
    errors: Floats = np.square(shares).sum(axis=1) - 2 * shares[np.arange(len(labels)), labels] + 1
    return errors
