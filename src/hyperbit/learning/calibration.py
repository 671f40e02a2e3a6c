"""From scores to probabilities: softmax(sharpness × scores), and how the sharpness is found."""

from collections.abc import Callable

import numpy as np

from hyperbit.arrays import Array, Floats, Integers
from hyperbit.learning.statistics import ClassStatistics
from hyperbit.learning.weights import ClassWeights

_NEWTON_STEPS = 30
_BAND = 512  # classes whose scores for all the others are held at once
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
    shares = statistics.own_shares()
    return modelled_sharpness(directions, statistics, lambda own, rival: shares * own - rival)


def modelled_sharpness(
    directions: Floats,
    statistics: ClassStatistics,
    new_leads: Callable[[Floats, Floats], Floats],
    inflation: float = 1.0,
) -> float:
    """Return the rate at which the odds fall if a class's lead over its rival is Laplacian.

    Real leads have such tails; taking them for Gaussian gives far too much confidence. `new_leads`
    gives each class's mean lead on new rows, from its training rows' mean scores for it and for its
    rival. New rows' scores vary `inflation` times as much as theirs.
    """
    means, classes = statistics.means, len(directions)
    rivals = np.empty(classes, np.intp)
    for band in np.array_split(np.arange(classes), classes // _BAND + 1):
        scores = means[band] @ directions.T
        scores[np.arange(len(band)), band] = -np.inf
        rivals[band] = scores.argmax(axis=1)
    own, rival = ((means * towards).sum(axis=1) for towards in (directions, directions[rivals]))
    shares = statistics.counts / statistics.counts.sum()
    seen_lead, lead = shares @ (own - rival), shares @ new_leads(own, rival)
    lead = max(lead, _LEAST_LEAD_KEPT * seen_lead)
    if lead <= 0 or classes == 1:
        return 0.0
    variance = inflation * shares @ statistics.variances(directions - directions[rivals])
    # A few rows show too little spread, so one imagined row a class misses by the whole lead. Among
    # many rivals it misses by less, since the lead over the nearest of them is small.
    miss = lead / max(np.log(classes) / 2, 1)
    spare = statistics.counts.sum() - classes
    variance = (spare * variance + classes * miss**2) / (spare + classes)
    return float((2 / variance) ** 0.5)


def brier_scores(shares: Floats, labels: Integers) -> Floats:
    """Return the squared error of each row's probabilities."""
    errors: Floats = np.square(shares).sum(axis=1) - 2 * shares[np.arange(len(labels)), labels] + 1
    return errors
