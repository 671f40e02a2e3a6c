import numpy as np
import pytest

import hyperbit as hb
from hyperbit.errors import ArgumentError
from hyperbit.plot import plot_forecast, save_figure

DAYS = np.datetime64("2024-01-01") + np.arange(25)
HISTORY = np.random.default_rng(0).normal(size=(20, 2))


@pytest.fixture(scope="module")
def forecast():
    table = {"day": DAYS[:20], "a": HISTORY[:, 0], "b": HISTORY[:, 1]}
    return hb.Forecaster().fit(table).forecast(5)


def test_each_panel_shows_history_forecast_and_interval(forecast):
    for n, axes in enumerate(plot_forecast(forecast, HISTORY).axes):
        past, future = axes.lines
        assert np.array_equal(np.r_[past.get_xdata(), future.get_xdata()], DAYS)
        assert np.array_equal(past.get_ydata(), HISTORY[:, n])
        assert np.array_equal(future.get_ydata(), forecast[:, n])
        band = axes.collections[0].get_paths()[0].vertices[:, 1]
        assert set(band) == {*forecast.lower[:, n], *forecast.upper[:, n]}
    assert n == 1


def test_names_stay_text(forecast, tmp_path):
    save_figure(plot_forecast(forecast, HISTORY, ["$\\frac$", "気温\x1b"]), tmp_path / "a.svg")
    assert "$\\frac$" in (tmp_path / "a.svg").read_text()


def test_a_history_of_other_series_is_refused(forecast):
    with pytest.raises(ArgumentError, match="history"):
        plot_forecast(forecast, HISTORY[:, 0])
