import numpy as np
import pandas as pd
import polars as pl
import pytest

from hyperbit.errors import DataError, LimitError
from hyperbit.models.forecaster.source import Source

DAYS = np.datetime64("2024-01-01") + np.arange(30)
VALUES = np.arange(30.0)
OPEN_HOURS = pd.date_range("2024-01-01 09:00", "2024-01-26 16:00", freq="bh")


def read(data, columns=None, inputs=(), time=None):
    return Source.infer(data, columns, inputs, time)


def dated(dates):
    return {"t": dates, "y": np.arange(len(dates))}


@pytest.mark.parametrize(
    ("dates", "following", "periods"),
    [
        (DAYS, ["2024-01-31", "2024-02-01"], [7, 365.25]),
        (DAYS[::7], ["2024-02-05", "2024-02-12"], [52.18]),
        (pd.bdate_range("2024-01-01", "2024-02-01"), ["2024-02-02", "2024-02-05"], [5, 260.89]),
        (OPEN_HOURS, ["2024-01-29T09:00:00"], [8, 40, 2087.14]),
        (["2023-11", "2023-12"], ["2024-01", "2024-02"], [12]),
        (["2023-10-31", "2023-11-30", "2023-12-31"], ["2024-01-31", "2024-02-29"], [12]),
        (["2023-01-30", "2023-02-28", "2023-03-30"], ["2023-04-30", "2023-05-30"], [12]),
        (["2023-04-01", "2023-07-01", "2023-10-01"], ["2024-01-01", "2024-04-01"], [4]),
        (["2020-01-01", "2021-01-01", "2022-01-01"], ["2023-01-01", "2024-01-01"], []),
        (["2024-01-01 23:30", "2024-01-01 23:45"], ["2024-01-02T00:00:00"], [4, 96, 672, 35064]),
    ],
)
def test_dates_go_on(dates, following, periods):
    source, numbers = read(dated(dates))
    assert list(source.next_times(len(following)).astype(str)) == following
    assert source.calendar.periods() == pytest.approx(periods, abs=0.01)
    assert numbers[:, 0].tolist() == list(range(len(dates)))


def test_a_column_of_years_is_the_dates():
    source, _ = read({"Year": [2020, 2021, 2022], "y": [1, 2, 3]})
    assert (source.columns, str(source.next_times(1)[0])) == (("y",), "2023")


def test_clock_jitter_makes_no_gaps():
    seconds = 60 * np.arange(200) + np.random.default_rng(0).integers(-2, 3, 200)
    _, numbers = read(dated(np.datetime64("2024-01-01T00:00:00") + seconds))
    assert numbers[:, 0].tolist() == list(range(200))


def test_time_zones_go_on_in_utc():
    with pytest.warns(UserWarning, match="UTC"):
        source, _ = read(dated(["2024-03-31 01:00+01:00", "2024-03-31 03:00+02:00"]))
    assert str(source.next_times(1)[0]) == "2024-03-31T02:00:00"


@pytest.mark.parametrize(
    "data",
    [
        pd.Series(VALUES, pd.DatetimeIndex(DAYS), name="y"),
        pd.Series(VALUES, pd.period_range("2024-01-01", periods=30), name="y"),
        pd.DataFrame({"y": VALUES}, pd.DatetimeIndex(DAYS)),
        pd.DataFrame({"shop": "A", "t": DAYS, "y": VALUES}),
        pl.DataFrame({"t": DAYS, "y": VALUES}),
    ],
)
def test_frames_bring_their_dates(data):
    source, numbers = read(data)
    assert (source.columns, str(source.next_times(1)[0])) == (("y",), "2024-01-31")
    assert numbers[:, 0].tolist() == VALUES.tolist()


@pytest.mark.parametrize("data", [range(30), iter(VALUES), pd.Series(VALUES), pl.Series(VALUES)])
def test_any_sequence_is_a_series(data):
    source, numbers = read(data)
    assert source.is_flat
    assert numbers[:, 0].tolist() == VALUES.tolist()


def test_only_named_columns_are_inputs():
    table = {"a": VALUES, "b": 2 * VALUES, "c": 3 * VALUES}
    assert read(table, "b")[1][1].tolist() == [2]
    assert read(table, "b", ["c"])[1][1].tolist() == [2, 3]


def test_rows_are_sorted_and_missing_dates_become_gaps():
    with pytest.warns(UserWarning, match="sorted|lacks 1 of 6") as notes:
        _, numbers = read({"t": DAYS[[5, 0, 1, 4, 2]], "y": [5, 0, 1, 4, 2]})
    assert len(notes) == 2
    assert np.array_equal(numbers[:, 0], [0, 1, 2, np.nan, 4, 5], equal_nan=True)


def test_a_repeated_date_is_averaged():
    with pytest.warns(UserWarning, match="1 row averaged"):
        _, numbers = read({"t": DAYS[[0, 1, 1, 2]], "y": [0, 10, 20, 2]})
    assert numbers[:, 0].tolist() == [0, 15, 2]


def test_dates_that_have_no_value_yet_are_forecast():
    with pytest.warns(UserWarning, match="last 2 of the dates"):
        source, numbers = read({"t": DAYS[:5], "y": [0, 1, 2, None, None]})
    assert (len(numbers), source.next_times(1)[0]) == (3, DAYS[3])


def test_series_below_one_another_are_not_averaged():
    with pytest.raises(DataError, match="one row a date"):
        read(dated(np.tile(DAYS, 2)))


def test_serial_numbers_are_not_taken_for_dates_or_for_a_series():
    with pytest.warns(UserWarning, match="each row counts as the next step"):
        assert read({"Date": 45000 + VALUES, "y": VALUES})[0].columns == ("y",)
    with pytest.raises(DataError, match="out of order"):
        read({"Date": 45000 - VALUES, "y": VALUES})


def test_a_mistyped_year_is_refused():
    with pytest.raises(LimitError, match="2204"):
        read(dated(np.r_[DAYS, np.datetime64("2204-01-31")]))


def test_dates_run_out():
    with pytest.raises(LimitError, match="shorter horizon"):
        read(dated(["2023-11", "2023-12"]))[0].next_times(100_000)
