"""Forecasts of public series, beside naive ones, a linear autoregression and ReservoirPy."""

import itertools
import sys
from pathlib import Path

import numpy as np
from reservoirpy.nodes import Reservoir

import hyperbit as hb
from harness import parse_arguments, print_table
from hyperbit.learning.ridge import solve_ridge
from hyperbit.readers.tables import read_table

sys.path.append(str(Path(__file__).parent.parent / "examples"))
from mackey_glass import mackey_glass

# name: file, column, the steps ahead that are scored, and the steps in a season
SERIES = {
    "Mackey-Glass": (None, None, (20,), None),
    "laser": ("santafe_laser.csv", "intensity", (1, 12), None),
    "sunspots": ("sunspots_monthly.csv", "Sunspots", (1, 12), None),
    "Melbourne": ("melbourne_daily_min_temperature.csv", "Temp", (1, 12), 365),
    "ETTh1 oil temperature": ("ETTh1.csv", "OT", (1, 24), 24),
    "ETTh1 load": ("ETTh1.csv", "HUFL", (1, 24), 24),
}
WARM_UP = 100
PENALTIES = (1e-10, 1e-7, 1e-4, 1e-2)


def rmse(errors):
    return np.sqrt(np.nanmean(errors**2))


def roll(series, start, steps):
    """Fit once; return (forecast, lower and upper, origins, steps) as each value comes in."""
    model, paths = hb.Forecaster().fit(series[:start]), []
    for value in series[start:]:
        forecast = model.forecast(steps)
        paths.append([forecast, forecast.lower, forecast.upper])
        model.update(value)
    return np.swapaxes(paths, 0, 1)


def best_readout(rivals, values, ahead):
    """Pick features and a penalty on the fourth fifth, refit, and forecast the last fifth."""
    middle, start = len(values) * 3 // 5, len(values) * 4 // 5

    def forecasts(features, stop):
        rows = features[WARM_UP : stop - ahead]
        gram, cross = rows.T @ rows, rows.T @ values[WARM_UP + ahead : stop]
        weights = [solve_ridge(gram, cross, penalty * len(rows)) for penalty in PENALTIES]
        return weights @ features[stop - 1 : -1].T

    truth = values[middle + ahead - 1 : start]
    errors = [[rmse(f[: len(truth)] - truth) for f in forecasts(rival, middle)] for rival in rivals]
    rival, penalty = np.unravel_index(np.argmin(errors), np.shape(errors))
    return forecasts(rivals[rival], start)[penalty]


def peers(series, start, aheads):
    """Return the autoregression's and ReservoirPy's forecasts at each of `aheads`."""
    mean, spread = series[:start].mean(), series[:start].std()
    values, ones = (series - mean) / spread, np.ones((len(series), 1))
    lagged = [np.column_stack([np.roll(values, n) for n in range(lags)]) for lags in (4, 16, 64)]
    states = [
        Reservoir(500, lr=leak, sr=0.9, input_scaling=gain, bias=0.5, seed=0).run(values[:, None])
        for leak, gain in itertools.product((0.3, 1.0), (0.2, 1.0))
    ]
    families = [[np.hstack([features, ones]) for features in f] for f in (lagged, states)]
    return {h: [mean + spread * best_readout(f, values, h) for f in families] for h in aheads}


def main():
    folder = parse_arguments(__doc__).data / "forecasting"
    accuracy, seasonal = [], []
    for name, (file, column, aheads, season) in SERIES.items():
        series = read_table(folder / file).column(column).numbers() if file else mackey_glass(6000)
        start, ahead = len(series) * 4 // 5, np.arange(max(*aheads, season or 0)) + 1
        last = np.arange(start - 1, len(series) - 1)[:, None]
        truth = np.r_[series, np.nan * ahead][last + ahead]
        forecasts, lower, upper = roll(series, start, len(ahead))
        inside = np.where(np.isnan(truth), np.nan, (lower <= truth) & (truth <= upper))
        spread = series[start:].std()
        for h, others in peers(series, start, aheads).items():
            guesses = series[last[:, 0]], *others, forecasts[:, h - 1]
            errors = (f"{rmse(guess - truth[:, h - 1]) / spread:#.3g}" for guess in guesses)
            accuracy.append([name, h, *errors, f"{np.nanmean(inside[:, h - 1]):.0%}"])
        if season:
            misses = series[last + ahead - season] - truth, forecasts - truth
            errors = [rmse(m[:, part]) / spread for part in (slice(None), -1) for m in misses]
            covered = f"{np.nanmean(inside):.0%}"
            seasonal.append([name, season, *(f"{error:.3f}" for error in errors), covered])
    rivals = ["last value", "linear AR", "ReservoirPy", "hyperbit"]
    print_table(["series", "steps ahead", *rivals, "in the 80% interval"], accuracy)
    spans = ["whole season: last season", "hyperbit", "its last step: last season", "hyperbit"]
    print_table(["series", "season", *spans, "in the 80% interval"], seasonal)


if __name__ == "__main__":
    main()
