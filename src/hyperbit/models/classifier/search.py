"""Choosing the encoder and the margin from the training rows."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hyperbit.arrays import Floats
from hyperbit.core.space import Space
from hyperbit.encoders.base import Encoder
from hyperbit.encoders.table import TableEncoder, share_slots
from hyperbit.learning.margin import epochs_for
from hyperbit.models.classifier.batches import Batch
from hyperbit.models.classifier.budget import fit_budget
from hyperbit.models.classifier.fits import bundle_fit, margin_fit
from hyperbit.models.classifier.importance import column_weights
from hyperbit.models.classifier.inputs import KINDS, Ladder
from hyperbit.models.classifier.sample import HASHED_BITS
from hyperbit.models.classifier.settings import Settings, check_size
from hyperbit.models.classifier.trials import Fit, Trial, Validation, climb

_MARGINS = (0.25, 1.0, 4.0, 16.0, 64.0)
_USUAL_MARGIN = 4.0
_CLEARLY = 1.0  # standard errors by which a setting must beat the usual one
_SEARCH_EPOCHS = 12
_PILOT_EPOCHS = 16
_SEARCH_WEIGHT_READS = 1 << 31  # rows × classes × bits of one epoch
_FEWEST_SEARCH_BITS, _MOST_SEARCH_BITS = HASHED_BITS, 4096


@dataclass(frozen=True)
class Plan:
    encoder: Encoder
    bits: int
    margin: float = _USUAL_MARGIN
    sharpness: float | None = None
    """For the margin learner's real scores; None if there were too few rows to hold any out."""


def make_plan(sample: Batch, rows: int, settings: Settings, given: Encoder | None) -> Plan:
    """Return the best settings found for a sample of `rows` rows. A `given` encoder is kept."""
    classes = len(sample.classes)
    dim = given.space.dim if given else settings.dim_for(rows, classes)
    check_size(classes, dim)
    if given:
        ladder = Ladder([given])
    else:
        space = Space(dim, settings.seed)
        ladder = KINDS[sample.kind].ladder(sample.examples, space, settings)
    is_choice = len(ladder.rungs) > 1
    search_dim = (
        min(dim, max(dim // 2, _FEWEST_SEARCH_BITS), _MOST_SEARCH_BITS) if is_choice else dim
    )
    plan = Plan(ladder.rungs[ladder.starts[0]], settings.bits or 8)
    if not is_choice and settings.learner != "margin" and not settings.max_bytes:
        return plan

    first = plan.encoder.resized(min(dim, HASHED_BITS)) if is_choice else plan.encoder
    validation = Validation(first, sample, _SEARCH_WEIGHT_READS // search_dim)
    if validation.is_usable:
        plan = _search(plan, ladder, search_dim, validation, settings.learner)
    if settings.max_bytes:
        fit_for = functools.partial(_fit, settings, plan)
        encoder, bits, sharpness = fit_budget(
            plan.encoder, validation, settings, sample.classes, fit_for
        )
        plan = Plan(encoder, bits, plan.margin, sharpness)
    elif plan.sharpness is not None and plan.bits == 1:
        trial = validation.trial(plan.encoder, _fit(settings, plan, plan.bits))
        plan = replace(plan, sharpness=trial.sharpness)
    # Many rows get few epochs, in which they can only reach a margin that is as much narrower.
    # 1-bit weights keep the wide one, which stands up to their noise and to flipped bits.
    scale = min(epochs_for(rows) / _SEARCH_EPOCHS, 1) if plan.bits == 8 else 1
    sharpness = plan.sharpness and plan.sharpness / scale
    return replace(plan, margin=plan.margin * scale, sharpness=sharpness)


def _search(plan: Plan, ladder: Ladder, dim: int, validation: Validation, learner: str) -> Plan:
    # The margin learner stands in for ridge, which likes the same encoders and is far slower.
    fit = bundle_fit() if learner == "bundle" else margin_fit(plan.margin, _SEARCH_EPOCHS)
    rungs = [rung.resized(dim) for rung in ladder.rungs]
    best, trial = climb(lambda rung: validation.trial(rungs[rung], fit), len(rungs), ladder.starts)
    encoder = ladder.rungs[best]
    tried: Sequence[Encoder] = [rungs[best]] * len(validation.splits)

    if isinstance(encoder, TableEncoder) and len(rungs) > 1 and len(encoder.shares) > 1:
        # Each split has weights of its own, so that its held-out rows judge them fairly.
        shares = [column_weights(encoder, validation, learnt) for learnt, _ in validation.splits]
        weighted = [[_weighted(rung, share) for share in shares] for rung in rungs]
        rung, rival = climb(lambda at: validation.trial(weighted[at], fit), len(rungs), [best])
        if rival.beats(trial, _CLEARLY):
            encoder = _weighted(ladder.rungs[rung], np.mean(shares, axis=0))
            tried, trial = weighted[rung], rival
    if learner != "margin":
        return replace(plan, encoder=encoder)

    def with_margin(rung: int) -> Trial:
        if _MARGINS[rung] == plan.margin:
            return trial
        return validation.trial(tried, margin_fit(_MARGINS[rung], _SEARCH_EPOCHS))

    best, trial = climb(with_margin, len(_MARGINS), [_MARGINS.index(plan.margin)], _CLEARLY)
    return replace(plan, encoder=encoder, margin=_MARGINS[best], sharpness=trial.sharpness)


def _weighted(encoder: Any, shares: Floats) -> Encoder:
    weighted: Encoder = replace(encoder, last_slots=share_slots(shares))
    return weighted


def _fit(settings: Settings, plan: Plan, bits: int) -> Fit:
    if settings.learner == "bundle":
        return bundle_fit(bits)
    return margin_fit(plan.margin, _PILOT_EPOCHS, bits)
