"""How wide a forecast's interval is, from the errors of the backtest."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from hyperbit.arrays import Floats, Integers
from hyperbit.models.forecaster.evidence import independent_origins
from hyperbit.storage.part import Part, require

_COVERAGES = (0.0, 0.5, 0.8, 0.9, 0.95, 0.99)
_CALM = 0.3  # of the usual unrest: a quiet spell narrows the interval only so far
_FEW_ERRORS = 1.5


def unrest(windows: Integers) -> Floats:
    """Return the mean size of a step along the last axis."""
    return np.asarray(np.abs(np.diff(windows)).mean(axis=-1))


def _power(spreads: Floats, first: int) -> float:
    """Return the power of the steps ahead by which spreads grow, from `first` ahead to the end."""
    near, far = spreads[first - 1], spreads[-1]
    return float(np.log(far / near) / np.log(len(spreads) / first)) if far > near > 0 else 0.0


@dataclass(frozen=True, eq=False)
class Intervals:
    """Half-widths, in the stepper's integers, for each unit of recent unrest plus `calm`."""

    spreads: Floats
    """(coverages, horizon)"""
    calm: float
    growth: float
    """Past the horizon, widths grow with this power of the steps ahead."""

    @classmethod
    def fit(cls, errors: Floats, unrests: Floats, persistence: float) -> "Intervals":
        """Learn from errors of shape (origins, horizon), with NaN where there is no truth.

        `persistence` is how much of a change of level the furthest forecast keeps, from 0 to 1.
        """
        calm = _CALM * float(np.nanmean(unrests)) + 1
        sizes = np.abs(errors) / (unrests[:, None] + calm)
        sizes[0, np.isnan(sizes).all(axis=0)] = 0
        horizon = errors.shape[1]
        # Few errors understate the next one, the more so as they also chose the settings.
        caution = 1 + _FEW_ERRORS / independent_origins(errors, np.arange(horizon) + 1)
        spreads = np.maximum.accumulate(caution * np.nanquantile(sizes, _COVERAGES, axis=0), axis=1)
        spreads[0] = 0
        # A random walk's errors grow with the root of the steps, which few errors may not show.
        usual, half = spreads[_COVERAGES.index(0.8)], (horizon + 1) // 2
        walking = persistence / 2 if horizon == 1 else min(persistence / 2, _power(usual, 1))
        return cls(spreads, calm, min(max(_power(usual, half), walking), 1.0))

    def widths(self, window: Integers, coverage: float, most: Integers) -> Floats:
        """Return a half-width for each step ahead. Growth past the horizon stops at `most`."""
        # Between and past the measured coverages, widths follow the normal curve.
        *measured, wanted = (NormalDist().inv_cdf((1 + c) / 2) for c in (*_COVERAGES, coverage))
        shares = np.array([np.interp(wanted, measured, unit) for unit in np.eye(len(measured))])
        direct = (
            shares @ self.spreads * max(1, wanted / measured[-1]) * (unrest(window) + self.calm)
        )
        further = np.arange(len(direct), len(most)) + 1
        grown = direct[-1] * (further / len(direct)) ** self.growth
        limits = np.maximum(direct[-1], wanted * most[len(direct) :])
        return np.concatenate([direct[: len(most)], np.minimum(grown, limits)])

    def to_part(self) -> Part:
        return Part({"calm": self.calm, "growth": self.growth}, {"spreads": self.spreads})

    @classmethod
    def from_part(cls, part: Part, horizon: int) -> "Intervals":
        spreads = part.array("spreads", np.float64, len(_COVERAGES), horizon)
        require(((spreads >= 0) & (spreads < 1e12)).all(), "spreads")
        return cls(spreads, part.number("calm", 0, 1e12), part.number("growth", 0, 1))
