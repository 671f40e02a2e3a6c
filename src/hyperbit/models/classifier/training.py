"""Learning from a stream of batches, for the first time or again."""

import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hyperbit.arrays import Integers
from hyperbit.core.hypervectors import Hypervectors, stack
from hyperbit.encoders.base import Encoder
from hyperbit.errors import DataError, quoted
from hyperbit.learning.calibration import fit_sharpness, sharpness_from_sums
from hyperbit.learning.margin import epochs_for, fit_margin, lift_rare_classes
from hyperbit.learning.rehearsal import continue_margin, rehearsed
from hyperbit.learning.statistics import ClassStatistics
from hyperbit.learning.weights import ClassWeights
from hyperbit.models.classifier.batches import Batch, Source, batches_of, encoded
from hyperbit.models.classifier.classes import Classes, note_look_alikes, refuse_continuous
from hyperbit.models.classifier.fits import in_bits
from hyperbit.models.classifier.knowledge import Knowledge, MarginState, Solution, gram_bits
from hyperbit.models.classifier.sample import VectorPool, even_sample, sample_of, schedule_of
from hyperbit.models.classifier.search import Plan, make_plan
from hyperbit.models.classifier.settings import Settings, check_size
from hyperbit.models.classifier.trials import FEWEST_HELD_OUT
from hyperbit.models.classifier.windows import training_windows

_STAND_INS = 4096


def train(source: Source, settings: Settings, given: Encoder | None, *, is_all: bool) -> Knowledge:
    """Plan on a sample, then learn from every row. Without `is_all`, more rows are to come."""
    kind = given.kind if given else None
    batches: Iterable[Batch] | None = None
    if given and settings.learner != "margin":
        plan = Plan(given, settings.bits or 8)
    else:
        sample, counts = sample_of(lessons(source, settings, kind, "rows read"))
        refuse_continuous(sample.classes, counts, sample.target, is_all=is_all and not given)
        if len(counts) == 1 and is_all and settings.learner == "margin":
            raise DataError(
                f"every row has the label {quoted(sample.classes.labels[0])}, and one class leaves "
                "nothing to tell apart. Check the target, or add rows of another class."
            )
        plan = make_plan(sample, int(counts.sum()), settings, given)
        batches = [sample] if len(sample.labels) == counts.sum() else None
        del sample

    encoder, dim = plan.encoder, plan.encoder.space.dim
    sums = ClassStatistics.empty(dim, gram_bits(settings.learner, dim))
    margin = MarginState(np.zeros((0, dim), np.float32), plan.margin, plan.sharpness)
    blank = Knowledge(settings.learner, plan.bits, encoder, Classes(), None, sums)
    if settings.learner == "margin":
        blank = replace(blank, margin=margin)
    return learn(blank, batches or lessons(source, settings, encoder.kind, "rows learnt"))


def lessons(source: Source, settings: Settings, kind: str | None, stage: str) -> Iterable[Batch]:
    """Return the batches to learn from: the source's own, or the windows cut from them."""
    if settings.window is None:
        return batches_of(source, kind, stage)
    return training_windows(batches_of(source, "windows", stage), settings.window)


def learn(old: Knowledge, batches: Iterable[Batch]) -> Knowledge:
    """Return what is known after these rows too."""
    dim = old.encoder.space.dim
    classes, sums, target = old.classes, old.statistics.copy(), old.target
    pool = VectorPool(dim)
    for batch in batches:
        if len(wider := classes | batch.classes) > len(classes):
            check_size(len(wider), dim)
            places = wider.places(classes.labels)
            classes, sums, pool.labels = wider, sums.placed(places, len(wider)), places[pool.labels]
        labels = batch.labels_among(classes)
        for rows, vectors in encoded(old.encoder, batch.examples):
            sums.add(vectors, labels[rows])
            if old.margin:
                pool.add(vectors, labels[rows])
        target = target or batch.target
    if len(classes) > len(old.classes):
        note_look_alikes(classes)
    if len(classes) > len(old.classes) + 1:
        refuse_continuous(classes, sums.counts, target, is_all=False)
    new = Knowledge(old.learner, old.bits, old.encoder, classes, target, sums)
    return _with_margin(new, old, old.margin, pool) if old.margin else new


def _with_margin(new: Knowledge, old: Knowledge, state: MarginState, pool: VectorPool) -> Knowledge:
    pool.thin()
    if pool.seen > pool.limit:
        warnings.warn(
            f"the margin learner used a sample of {pool.limit:,} of the {pool.seen:,} rows. "
            "The ridge learner uses them all.",
            stacklevel=1,
        )
    vectors, labels, classes = pool.vectors, pool.labels, len(new.classes)
    schedule: Integers = lift_rare_classes(schedule_of(pool.hashes, labels), labels)
    if not old.classes:
        epochs = epochs_for(len(schedule))
        weights = fit_margin(vectors, labels, classes, schedule, state.margin, epochs)
    else:
        places = new.classes.places(old.classes.labels)
        start = np.zeros((classes, vectors.dim), np.float32)
        start[places] = state.weights
        known = old.statistics.placed(places, classes)
        some = schedule[even_sample(len(schedule), _STAND_INS)]
        old_labels = old.classes.places(new.classes.labels)[labels[some]]
        state = _recalibrated(state, old, vectors[some], old_labels)
        weights = continue_margin(
            start,
            known,
            vectors,
            labels,
            schedule,
            state.margin,
            are_independent=new.encoder.kind != "windows",
        )
        if new.bits == 1:
            vectors = stack([vectors[some], rehearsed(known, _STAND_INS)[0]])
            schedule = np.arange(len(vectors))
    quantized, step = in_bits(weights, new.bits, vectors, schedule)
    if state.sharpness is None:
        sharpness = sharpness_from_sums(quantized, new.statistics)
    else:
        sharpness = state.sharpness * step
    solved = Solution(quantized, sharpness)
    return replace(new, margin=replace(state, weights=weights), solved=solved)


def _recalibrated(
    state: MarginState, old: Knowledge, vectors: Hypervectors, labels: Integers
) -> MarginState:
    """New rows of old classes are a fair test until they are learnt: correct the sharpness."""
    rows = np.flatnonzero(labels >= 0)
    if state.sharpness is None or len(rows) < FEWEST_HELD_OUT:
        return state
    weights, step = ClassWeights.quantized(state.weights)
    seen = fit_sharpness(step * weights.scores(vectors[rows]), labels[rows])
    trust = len(rows) / (len(rows) + min(int(old.statistics.counts.sum()), _STAND_INS))
    return replace(state, sharpness=trust * seen + (1 - trust) * state.sharpness)
