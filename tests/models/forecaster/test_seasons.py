import numpy as np
import pytest

from hyperbit.models.forecaster.seasons import Periods, find_seasons, fit_tables

STEPS = np.arange(1000)


def noise(seed, count=1000):
    return 1000 * np.random.default_rng(seed).normal(size=count)


def periods(values, **known):
    return [float(season.period) for season in find_seasons(values, Periods(**known))]


@pytest.mark.parametrize("period", [3, 7, 17, 50, 168])
def test_a_pattern_is_found_under_a_trend_and_noise(period):
    assert periods(np.resize(3 * noise(1, period), 1000) + 20 * STEPS + noise(2)) == [period]


@pytest.mark.parametrize("count", [40, 75, 150, 450])
@pytest.mark.parametrize("period", [7, 12])
def test_a_strong_season_is_not_taken_for_its_multiples(period, count):
    assert periods(np.resize(8 * noise(1, period), count) + noise(2, count))[0] == period


def test_a_period_need_not_be_whole():
    assert periods(3000 * np.sin(STEPS / 4) + noise(0)) == pytest.approx([8 * np.pi], abs=0.02)


def test_two_seasons_are_found():
    values = np.resize(4 * noise(0, 7), 1000) + np.resize(2 * noise(1, 60), 1000) + noise(2)
    assert sorted(periods(values)) == [7, 60]


def test_a_growing_season_keeps_its_whole_period():
    assert periods(np.resize([3, -1, -4, 2], 80) * (1000 + 30.0 * STEPS[:80]))[0] == 4


@pytest.mark.parametrize("count", [20, 100])
def test_walks_seldom_show_a_season(count):
    assert sum(bool(periods(noise(seed, count).cumsum())) for seed in range(40)) <= 4


def test_the_rounding_of_a_line_is_no_season():
    assert periods(np.rint(262.4 * STEPS)) == []


def test_a_given_period_comes_first():
    assert periods(noise(0), given=11) == [11]


def test_neither_a_trend_nor_a_gap_bends_the_table():
    pattern = np.array([3000, -1000, -4000, 2500, -500])
    values = np.resize(pattern, 103) + 700.0 * STEPS[:103]
    values[40:47] = np.nan
    (table,) = fit_tables(values, find_seasons(values, Periods(5))[:1])
    assert table == pytest.approx(pattern, abs=50)
