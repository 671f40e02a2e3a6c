"""The rival ways to forecast. Each gives weights on [neurons, window, 1], so they can be mixed."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from hyperbit.arrays import Floats, Integers
from hyperbit.learning.ridge import solve_ridge

Form = Literal["levels", "differences", "drift", "reverts"]

_DAMPING = 0.9
_MOST_INPUT_WEIGHTS = 128


class Lesson(NamedTuple):
    """What training rows tell the rules."""

    gram: Floats
    cross: Floats
    rows: int
    ahead: Integers
    """How many steps ahead each column of `cross` lies."""
    neurons: int
    lags: int
    channels: int
    mean: float
    drift: float


@dataclass(frozen=True)
class Smoothing:
    """Exponential smoothing of the level and of the slope, plus a share of the overall drift.

    A `level_rate` of 1 repeats the last value, and one of 0 the mean.
    """

    level_rate: float
    slope_rate: float = 0.0
    drift_share: float = 0.0

    def weights(self, lesson: Lesson) -> Floats:
        weights = np.zeros((len(lesson.gram), len(lesson.ahead)))
        if not self.level_rate:
            weights[-1] = lesson.mean
            return weights
        oldest, *later = np.eye(lesson.lags)[::-1]
        level, slope = oldest, 0 * oldest
        for value in later:
            error = value - level - _DAMPING * slope
            level = value - (1 - self.level_rate) * error
            slope = _DAMPING * slope + self.level_rate * self.slope_rate * error
        travel = _DAMPING * (1 - _DAMPING**lesson.ahead) / (1 - _DAMPING)
        on_lags = level[:, None] + slope[:, None] * travel
        weights[lesson.neurons :][: lesson.lags] = on_lags
        age = np.arange(lesson.lags) @ on_lags
        weights[-1] = self.drift_share * lesson.drift * (lesson.ahead + age)
        return weights


@dataclass(frozen=True)
class Regression:
    """Ridge regression on the newest `lags` rows and, with a `state_penalty`, on the neurons.

    It reads "levels"; or differences, which suit a series that wanders; or differences and a
    constant, for one with "drift"; or differences and the last level, for one that "reverts".
    Penalties are relative to a feature's variance, and grow with its age.
    """

    form: Form
    lags: int
    penalty: float
    inputs: bool = False
    state_penalty: float = 0.0

    def weights(self, lesson: Lesson) -> Floats:
        neurons, wide = lesson.neurons, slice(lesson.neurons, None)
        used = slice(neurons if self.state_penalty else 0)
        basis, ages = self._basis(lesson)
        weights = np.zeros((len(lesson.gram), len(lesson.ahead)))
        weights[neurons] = self.form != "levels"  # differences are added to the last value
        cross = lesson.cross - lesson.gram[:, neurons, None] * weights[neurons]
        mixed = lesson.gram[used, wide] @ basis
        inner = basis.T @ lesson.gram[wide, wide] @ basis
        totals = lesson.gram[-1, wide] @ basis
        spreads = np.maximum(inner.diagonal() - totals**2 / lesson.rows, 0)
        # Whole numbers carry rounding noise of 1/12 a row, so no smaller penalty has meaning.
        penalties = (self.penalty * spreads + lesson.rows / 12) * ages + 1e-9
        solved = solve_ridge(
            np.block([[lesson.gram[used, used], mixed], [mixed.T, inner]]),
            np.vstack([cross[used], basis.T @ cross[wide]]),
            np.r_[np.full(len(mixed), self._neuron_penalty(lesson)), penalties],
        )
        weights[used] += solved[used]
        weights[wide] += basis @ solved[len(mixed) :]
        return weights

    def _neuron_penalty(self, lesson: Lesson) -> float:
        used = slice(lesson.neurons)
        spreads = lesson.gram.diagonal()[used] - lesson.gram[-1, used] ** 2 / lesson.rows
        return self.state_penalty * (float(spreads.sum()) + lesson.rows)

    def _basis(self, lesson: Lesson) -> tuple[Floats, Floats]:
        """Return the features as columns of weights on [window, 1], and each one's age."""
        size = lesson.lags * lesson.channels
        units = np.eye(size + 1)
        features, ages = [], []
        for channel in range(lesson.channels if self.inputs else 1):
            count = min(
                self.lags, _MOST_INPUT_WEIGHTS // (lesson.channels - 1) if channel else size
            )
            lags = units[channel * lesson.lags :][:count]
            if self.form == "levels" or (channel and self.form == "reverts"):
                features += list(lags)
                ages += range(1, count + 1)
            else:
                features += list(lags[:-1] - lags[1:])
                ages += range(1, count)
        if self.form == "reverts":
            features.append(units[0])
            ages.append(0)
        if self.form != "differences":
            features.append(units[size])
            ages.append(0)
        return np.array(features).T, np.array(ages, np.float64)


Rule = Smoothing | Regression
LAST_VALUE = Smoothing(1.0)


def linear_rules(lags: int, *, has_inputs: bool, is_walk: bool) -> dict[Rule, float]:
    """Return the rules that need no reservoir, each with its log odds before any evidence."""
    odds: dict[Rule, float] = {Smoothing(0.0): -1.0}
    for rate in (1.0, 0.7, 0.45, 0.25, 0.12, 0.05):
        odds |= {Smoothing(rate, 0.0, share): -1.0 for share in (0.0, 0.5, 1.0)}
    odds |= {Smoothing(rate, slope, 0.5): -1.5 for rate in (1.0, 0.4) for slope in (0.1, 0.4)}
    for form in get_args(Form):
        for inputs in (False, True) if has_inputs else (False,):
            for count, penalty in [(3, 1e-3), *((lags, p) for p in (0, 1e-6, 1e-4, 1e-2, 0.1))]:
                odds[Regression(form, min(count, lags), penalty, inputs)] = -4.0
    return odds | {LAST_VALUE: 6.0 if is_walk else 0.0}


def looks_like_walk(values: Floats) -> bool:
    """Return whether the steps show no drift, no link to earlier steps and no pull to the mean."""
    steps = np.diff(values)
    count, moves, before = len(steps), steps - steps.mean(), values[:-1] - values[:-1].mean()
    power = moves @ moves + 1
    lags = np.arange(1, min(count // 5, 12) + 1)
    links = np.array([moves[lag:] @ moves[:-lag] for lag in lags]) / power
    drift = abs(steps.sum()) / np.sqrt(power)
    pull = -(before @ moves) / np.sqrt((before @ before + 1) * power / count)
    # Chance passes each bound about once in fifty: Student's, Box and Pierce's, Dickey and Fuller's.
    is_linked = count * links @ links > len(lags) + 2.5 * np.sqrt(2 * len(lags))
    return bool(drift < 2.3 and not is_linked and pull < 3.2)
