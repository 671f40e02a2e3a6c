"""Learning what each fault looks like from its alarms, all at once or an episode at a time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperbit.arrays import Array, Floats, Integers
from hyperbit.core.space import Space
from hyperbit.encoders.columns import Columns
from hyperbit.encoders.scales import SEGMENTS, TOP, Scales
from hyperbit.encoders.table import TableEncoder, share_slots
from hyperbit.errors import LimitError
from hyperbit.learning.margin import epochs_for, fit_margin, lift_rare_classes
from hyperbit.learning.rehearsal import continue_margin
from hyperbit.learning.statistics import ClassStatistics
from hyperbit.learning.weights import ClassWeights
from hyperbit.limits import MAX_CLASS_WEIGHTS
from hyperbit.models.faults.namer import (
    GAIN,
    MAX_FAULTS,
    PATTERN_BITS,
    Namer,
    Usual,
    encode,
    pattern_count,
    unexplained,
)
from hyperbit.models.faults.sensors import CENTRE
from hyperbit.models.faults.symptoms import OCTAVE, Symptoms
from hyperbit.storage.part import Part, require

_MARGIN = 4.0
_TOLERANCE = 0.2
_EVEN_SHARE = 0.25  # of the taps goes to all symptoms alike, for the faults still to come
_GRAM_BITS = 1  # rehearsal needs none


@dataclass(frozen=True, eq=False)
class Experience:
    """What a namer needs to learn more, without the rows that it has seen."""

    statistics: ClassStatistics
    step: float  # the real size of one step of the weights
    strengths: Floats  # (faults, patterns): the root of the squares that each pattern explains

    def to_part(self) -> Part:
        parts = {"statistics": self.statistics.to_part()}
        return Part({"step": self.step}, {"strengths": self.strengths}, parts)

    @classmethod
    def from_part(cls, part: Part, namer: Namer) -> Self:
        faults, dim = namer.weights.values.shape
        strengths = part.array("strengths", np.float64, *namer.patterns.shape[:2])
        require(((strengths >= 0) & (strengths < 1e30)).all(), "strengths")
        statistics = ClassStatistics.from_part(part.part("statistics"), faults, dim, _GRAM_BITS)
        return cls(statistics, part.number("step", 0, 1), strengths)


def teach(
    known: tuple[Namer, Experience] | None,
    examples: dict[str, Symptoms],
    usual: Usual,
    space: Space,
) -> tuple[Namer, Experience]:
    """Return a namer that also knows these faults. Old faults keep their places."""
    faults = tuple(dict.fromkeys([*(known[0].faults if known else ()), *examples]))
    check_fault_count(len(faults), space.dim)
    departures = [usual.departures(symptoms) for symptoms in examples.values()]
    encoder = known[0].encoder if known else _fit_encoder(departures, space)
    present = np.vstack([symptoms.present for symptoms in examples.values()])
    vectors = encode(encoder, np.vstack(departures), present)
    labels = np.repeat([faults.index(fault) for fault in examples], [len(d) for d in departures])
    schedule = lift_rare_classes(np.arange(len(labels)), labels)

    patterns = np.zeros(
        (len(faults), pattern_count(len(usual.values)), len(usual.values)), np.int16
    )
    strengths, tolerances = np.zeros(patterns.shape[:2]), np.zeros(len(faults), np.uint8)
    if known:
        namer, experience = known
        old = np.arange(len(namer.faults))
        patterns[old], tolerances[old] = namer.patterns, namer.tolerances
        strengths[old] = experience.strengths
        statistics = experience.statistics.copy().placed(old, len(faults))
        start = np.zeros((len(faults), space.dim), np.float32)
        start[old] = namer.weights.values * experience.step
        real = continue_margin(start, statistics, vectors, labels, schedule, _MARGIN)
    else:
        statistics = ClassStatistics.empty(space.dim, _GRAM_BITS).placed(np.arange(0), len(faults))
        real = fit_margin(vectors, labels, len(faults), schedule, _MARGIN, epochs_for(len(labels)))
    statistics.add(vectors, labels)
    weights, step = ClassWeights.quantized(real)

    for (fault, symptoms), rows in zip(examples.items(), departures, strict=True):
        k = faults.index(fault)
        patterns[k], strengths[k] = _fit_patterns(rows, patterns[k], strengths[k])
        tolerances[k] = max(tolerances[k], _tolerance(patterns[k], symptoms, usual))
    namer = Namer(faults, encoder, weights, patterns, tolerances)
    return namer, Experience(statistics, step, strengths)


def check_fault_count(faults: int, dim: int) -> None:
    most = min(MAX_FAULTS, MAX_CLASS_WEIGHTS // dim)
    if faults > most:
        raise LimitError(
            f"there are {faults:,} different faults, past the limit of {most:,}. "
            "Check that the target is the column of fault names."
        )


def _fit_encoder(departures: list[Integers], space: Space) -> TableEncoder:
    """Give most bits to the symptoms that tell the faults from each other and from normal."""
    within = np.mean([rows.var(axis=0) for rows in departures], axis=0) + (OCTAVE / 8) ** 2
    between = np.vstack([0 * within, *(rows.mean(axis=0) for rows in departures)]).var(axis=0)
    telling = np.sqrt(1 + between / within) - 1 + 1e-6
    shares = (1 - _EVEN_SHARE) * telling / telling.sum() + _EVEN_SHARE / len(telling)

    # The outer stretches of thresholds lie past these faults, where later ones may go.
    every = np.vstack(departures)
    low, high = np.minimum(every.min(axis=0), -OCTAVE), np.maximum(every.max(axis=0), 2 * OCTAVE)
    inner = CENTRE + GAIN * np.linspace(low, high, SEGMENTS - 1, axis=1)
    knots = np.pad(inner, ((0, 0), (1, 1)), constant_values=((0, 0), (0, TOP))).astype(np.int16)
    names = tuple(map(str, range(len(shares))))
    scales = Scales(np.full(len(names), -CENTRE / GAIN), np.full(len(names), float(GAIN)), knots)
    columns = Columns(names, names, (), (), frozenset(), scales, {})
    return TableEncoder(space, columns, share_slots(shares), tap_count=1, bind=False)


def _fit_patterns(rows: Integers, patterns: Integers, strengths: Floats) -> tuple[Array, Floats]:
    """Return the main directions of new rows, and of the old ones that `patterns` stand for."""
    every = np.vstack([patterns * strengths[:, None] / (1 << PATTERN_BITS), rows])
    _, sizes, axes = np.linalg.svd(every, full_matrices=False)
    sizes, axes = sizes[: len(patterns)], axes[: len(patterns)]
    largest = np.take_along_axis(axes, abs(axes).argmax(axis=1)[:, None], axis=1)
    # A direction that no row has is arbitrary, and so is a sign: make both definite.
    axes *= np.sign(largest) * (sizes > 1e-6 * sizes[0])[:, None]
    return np.rint(axes * (1 << PATTERN_BITS)), sizes


def _tolerance(patterns: Integers, symptoms: Symptoms, usual: Usual) -> int:
    """A fault with more faces than it has patterns gets more room."""
    excess, total = unexplained(patterns, symptoms, usual)
    own = float(np.quantile(excess / np.maximum(total, 1), 0.95))
    return min(round(256 * max(own, _TOLERANCE)), 255)
