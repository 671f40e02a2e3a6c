import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from hyperbit.errors import DataError, LimitError
from hyperbit.limits import MAX_SERIES_STEPS
from hyperbit.schema.series import Series, as_series, join_series, looks_like_series
from hyperbit.schema.table import as_table
from hyperbit.schema.windows import Slider, windows_ending_at_rows

CUBE = np.arange(24.0).reshape(2, 4, 3)


def listed(series):
    values = series.steps.numbers(series.steps.names)
    return [values[a:b].tolist() for a, b in zip(series.starts, series.ends, strict=True)]


@pytest.mark.parametrize(
    "X",
    [
        CUBE,
        CUBE.astype(np.int8),
        list(CUBE),
        tuple(CUBE),
        CUBE.tolist(),
        pd.Series(list(CUBE)),
        list(map(pd.DataFrame, CUBE)),
        [pl.DataFrame(one, orient="row") for one in CUBE],
    ],
)
def test_every_form_of_series_gives_the_same_steps(X):
    assert looks_like_series(X)
    assert listed(as_series(X)) == CUBE.tolist()


@pytest.mark.parametrize(
    "X",
    [CUBE[0], CUBE[0].tolist(), pd.DataFrame(CUBE[0]), ["a text"], [], [pd.Series({"a": 1.0})], 7],
)
def test_tables_and_texts_are_not_series(X):
    assert not looks_like_series(X)


def test_none_and_masks_are_gaps():
    series = as_series([[1, None], np.ma.array([3, 4, 5], mask=[1, 0, 0])])
    assert_array_equal(series.steps.numbers(["x0"])[:, 0], [1, np.nan, np.nan, 4, 5])
    assert series.lengths.tolist() == [2, 3]


def test_frames_are_matched_by_name():
    frames = [pd.DataFrame({"a": [1], "b": [2]}), pd.DataFrame({"b": [4], "a": [3]})]
    assert listed(as_series(frames)) == [[[1, 2]], [[3, 4]]]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.zeros(5), "goes in a list"),
        (np.zeros((5, 1)), "Put it in a list"),
        (np.zeros((2, 3, 4, 5)), r"not \(3, 4, 5\)"),
        ([np.zeros((3, 0))], "shape"),
        ([np.zeros(3), np.zeros(0)], "series 1 has no steps"),
        ([np.zeros((2, 5)), np.zeros((2, 6))], "transpose"),
        ([[1, np.inf]], "infinite"),
        ([["a"]], "real numbers"),
        ([[[1, 2], [3]]], "real numbers"),
        ([np.array([1j])], "complex"),
        (pd.DataFrame({"a": [1]}), "put it in a list"),
        ({"a": [1]}, "not dict"),
    ],
)
def test_what_is_no_series_is_refused(X, message):
    with pytest.raises(DataError, match=message):
        as_series(X)


def test_a_series_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="windows"):
        as_series([np.zeros(MAX_SERIES_STEPS + 1)])


def test_joining_keeps_each_used_step_once():
    windows = Series(as_table(np.arange(10.0)[:, None]), np.array([7, 1, 2]), np.array([9, 4, 5]))
    joined = join_series([windows, windows[:1]])
    assert listed(joined) == listed(windows) + listed(windows[:1])
    assert len(joined.steps) == 8


def test_batches_with_other_channels_are_not_joined():
    with pytest.raises(DataError, match="2 channels, and others 3"):
        join_series([as_series(CUBE), as_series(CUBE[..., :2])])


@pytest.mark.parametrize("size", [1, 2, 3, 7])
def test_windows_look_back_across_batches(size):
    table, slide = as_table(np.arange(7.0)[:, None]), Slider(3)
    expected = [[[row] for row in range(max(end - 3, 0), end)] for end in range(1, 8)]
    batches = (slide(table.take(slice(row, row + size))) for row in range(0, 7, size))
    assert [window for batch in batches for window in listed(batch)] == expected
    assert listed(windows_ending_at_rows(table, 3)) == expected
