"""Teaching the margin learner more without the old rows.

Vectors drawn from each old class's bit frequencies stand in for those rows. They are asked only to
keep most of the lead that they have, so they guard the old classes without retraining them.
"""

import numpy as np

from hyperbit.arrays import Array, Integers
from hyperbit.core.hypervectors import Hypervectors, stack
from hyperbit.core.space import Space
from hyperbit.learning.margin import fit_margin
from hyperbit.learning.statistics import ClassStatistics
from hyperbit.learning.weights import ClassWeights, leads

_EPOCHS = 10
_LEAD_KEPT = 0.8
_FEWEST_ROWS, _MOST_ROWS = 256, 8192


def rehearsed(statistics: ClassStatistics, count: int) -> tuple[Hypervectors, Integers]:
    """Return about `count` stand-ins and their labels, as many for each class that has rows."""
    known = np.flatnonzero(statistics.counts)
    each = max(count // len(known), 1)
    # Every update then draws other vectors, and cannot fit the last one's.
    name = f"rehearsal {statistics.counts.sum()}"
    means, batches = statistics.means, []
    for label in known:
        draws = Space().random_bytes(each, statistics.dim, f"{name} {label}")
        chances = np.rint(128 * (means[label] + 1)).astype(np.int16)
        batches.append(Hypervectors.from_bits(draws < chances))
    return stack(batches), known.repeat(each)


def continue_margin(
    weights: Array,
    old: ClassStatistics,
    vectors: Hypervectors,
    labels: Integers,
    schedule: Integers,
    margin: float,
) -> Array:
    """Return `weights`, which are zero for a new class, after learning from new rows too."""
    new_rows_a_class = len(schedule) // len(np.unique(labels))
    count = new_rows_a_class * np.count_nonzero(old.counts)
    stand_ins, their_labels = rehearsed(old, min(max(count, _FEWEST_ROWS), _MOST_ROWS))
    quantized, step = ClassWeights.quantized(weights)
    old_leads = step * leads(quantized.scores(stand_ins), their_labels)
    kept = np.minimum(_LEAD_KEPT * old_leads, old_leads)
    # A class that had no rival has no lead yet.
    kept = np.where(weights.any(), kept, margin)
    return fit_margin(
        stack([vectors, stand_ins]),
        np.concatenate([labels, their_labels]),
        len(weights),
        np.concatenate([schedule, len(vectors) + np.arange(len(stand_ins))]),
        np.concatenate([np.full(len(vectors), margin), kept]),
        _EPOCHS,
        weights,
    )
