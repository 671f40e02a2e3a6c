from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyperbit.errors import DataError
from hyperbit.schema.column import as_column


def column(*cells):
    return as_column(cells, "c")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (" 1.5 ", 1.5),
        ("1,5", 1.5),
        ("0,123", 0.123),
        ("1.234", 1.234),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1'234", 1234),
        ("1,234,567", 1234567),
        ("1,5E-3", 0.0015),
        ("−2", -2),
        ("(2.5)", -2.5),
        ("2.5-", -2.5),
        ("-$1,200.50", -1200.5),
        ("3,5 €", 3.5),
        ("5.7%", 0.057),
        ("１２", 12),
        ("007", 7),
    ],
)
def test_spellings_of_numbers(cell, value):
    assert column(cell).numbers().tolist() == [value]


@pytest.mark.parametrize("cell", ["1_000", "0x10", "1-2", "12 kg", "1,2,3", "#DIV/0!", "true", "²"])
def test_a_word_among_numbers_is_named(cell):
    cells = column("1", "2", cell, "4")
    for ask in (cells.numbers, cells.kind):
        with pytest.raises(DataError, match=f'row 2, column "c": "{cell}" is not a number'):
            ask()


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", np.inf])
def test_infinity_is_refused(cell):
    with pytest.raises(DataError, match=r"row 1.*infinite"):
        column(1.0, cell).numbers()


def test_a_lone_comma_before_three_digits_is_ambiguous():
    with pytest.raises(DataError, match=r"ambiguous.*Write 1\.234 or 1234"):
        column("1,234").numbers()


def test_a_columns_other_numbers_show_its_mark():
    assert column("1,234", "2,5", "1.234").numbers().tolist() == [1.234, 2.5, 1234]
    assert column("1,234", "2.5", "1.234").numbers().tolist() == [1234, 2.5, 1.234]
    assert column(1.234, "2,5").numbers().tolist() == [1.234, 2.5]
    with pytest.raises(DataError, match=r"ambiguous.*Write 1\.2340 or 1234"):
        column("1.234", "2,5", "2.5").numbers()


@pytest.mark.parametrize("word", ["NA", "n/a", "NaN", "null", "None", "?", "-", "#N/A", "."])
def test_missing_words_are_gaps_only_among_numbers(word):
    numeric, text = column("1", word, "2"), column("EU", word, "")
    assert numeric.kind() == "number"
    assert np.isnan(numeric.numbers()).tolist() == numeric.gaps().tolist() == [False, True, False]
    assert text.kind() == "category"
    assert text.texts() == text.labels() == ["EU", word, ""]
    assert text.gaps().tolist() == [False, False, True]


def test_labels_have_one_spelling_for_each_number():
    assert set(column("3", "3.0", " 3,0", "+3", "3.000e+00", 3, 3.0).labels()) == {"3"}
    assert column("0.50", "-0.0", "1e-05", 1e-5).labels() == ["0.5", "0", "1e-05", "1e-05"]
    assert as_column(np.float32([0.1, np.nan]), "c").labels() == ["0.1", ""]


def test_codes_keep_their_spelling():
    codes = ["007", "12E3", "9007199254740993", "192.168.100.200", "555 123 456", "5%", "(1)"]
    assert column(*codes).labels() == codes
    assert column(2**53 + 1, None, 2**70).labels() == [str(2**53 + 1), "", str(2**70)]


def test_categories_fold_case_accents_and_truth():
    assert set(column("Café  noir", "CAFE\u0301 NOIR", "ｃafé\u00a0noir").categories()) == {
        "café noir"
    }
    assert set(column("Yes", "TRUE", "true", True, np.True_).categories()) == {"yes"}
    assert set(column("no", "FALSE", False).categories()) == {"no"}


@given(st.lists(st.text("0123456789.,-eE% aN", max_size=7) | st.integers() | st.floats()))
def test_a_cells_spelling_does_not_depend_on_its_batch(cells):
    assert column(*cells).categories() == [column(cell).categories()[0] for cell in cells]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["", ""], "number"),
        (["none", "none"], "category"),
        ([True, False, None], "category"),
        ([f"{n}" if n % 4 else f"PC {n}" for n in range(100)], "category"),
        (["36 months", "60 months"] * 20, "category"),
        (["1.2.10", "1.3.11", "2.0.12"], "category"),
        ([f"the pump number {n} failed" for n in range(20)], "text"),
        (["Confirmation of receipt", "Send the fine"] * 20, "category"),
        ([f"{n}号泵今天早上发生了故障" for n in range(20)], "text"),
        (["1749-01", "1749-02", "NA"], "date"),
        (["03/04/2024", "04/05/2024"], "date"),
        (["20240131", "20240201"], "number"),
    ],
)
def test_kinds(cells, kind):
    assert as_column(cells, "c").kind() == kind


@pytest.mark.parametrize(
    "cells",
    [
        [f"{n}" if n % 3 else "unknown" for n in range(100)],
        [f"{n}.5" if n % 4 else f"about {n}" for n in range(100)],
        [f"{n}.5 kg" for n in range(10)],
    ],
)
def test_measurements_with_words_never_become_categories(cells):
    with pytest.raises(DataError, match=r"row 0.*not a number"):
        as_column(cells, "c").kind()


@pytest.mark.parametrize("cells", [[*"0123456789X"] * 20, ["1", "X"]])
def test_a_word_that_makes_categories_of_numbers_is_noted(cells):
    with pytest.warns(UserWarning, match='read as categories, since "X" is not a number'):
        assert as_column(cells, "c").kind() == "category"


@pytest.mark.parametrize(
    ("cell", "time"),
    [
        ("2024-01-31", "2024-01-31"),
        ("2024-01-31T14:05:06.25+05:30", "2024-01-31T08:35:06.25"),
        ("2024-01-31 14:05:06 UTC", "2024-01-31T14:05:06"),
        ("2024/1/31 14:05 -0030", "2024-01-31T14:35"),
        ("20240131", "2024-01-31"),
        ("31/01/2024 9:05", "2024-01-31T09:05"),
        ("1/31/24 12:05 AM", "2024-01-31T00:05"),
        ("03.04.2024", "2024-04-03"),
        ("31-Jan-99", "1999-01-31"),
        ("Wed, 31 Jan 2024 14:05:06 GMT", "2024-01-31T14:05:06"),
        ("January 31st, 2024 2:05 pm", "2024-01-31T14:05"),
        ("Sept 2024", "2024-09"),
        ("1749-01", "1749-01"),
        ("2024-Q3", "2024-07"),
        ("Q3 2024", "2024-07"),
        ("2024-01-31 24:00", "2024-02-01"),
        ("1/31/2024 2\u202fPM", "2024-01-31T14:00"),
        ("31.01.2024 14.05", "2024-01-31T14:05"),
        ("Thu Feb  1 14:05:06 UTC 2024", "2024-02-01T14:05:06"),
        ("31JAN2024:14:05:06", "2024-01-31T14:05:06"),
        ("2024年1月31日", "2024-01-31"),
        (1749, "1749"),
        (date(2024, 1, 31), "2024-01-31"),
        (datetime(2024, 1, 31, 1, tzinfo=timezone(timedelta(hours=2))), "2024-01-30T23:00"),
    ],
)
def test_spellings_of_dates(cell, time):
    expected = np.array([time, "NaT"], "datetime64[us]").tolist()
    assert column(cell, None).times().tolist() == column(cell, "NA").times().tolist() == expected


def test_one_date_settles_the_order_for_its_column():
    assert column("03/04/2024", "13/04/2024").times()[0] == np.datetime64("2024-04-03")
    assert column("03/04/2024", "04/13/2024").times()[0] == np.datetime64("2024-03-04")
    with pytest.raises(DataError, match=r'row 1.*"03/04/2024" is ambiguous'):
        column("04/04/2024", "03/04/2024").times()
    with pytest.raises(DataError, match=r"row 1.*not a date"):
        column("13/04/2024", "04/13/2024").times()


@pytest.mark.parametrize("cell", ["now", "2024-02-30", "1701011200000", "45322.5", "31 Foo 2024"])
def test_what_is_not_a_date_is_named(cell):
    with pytest.raises(DataError, match=r"row 1.*not a date"):
        column("2024-01-31", cell).times()


def test_a_series_with_a_time_zone_is_in_utc():
    series = pd.Series([datetime(2024, 7, 1, tzinfo=UTC), None]).dt.tz_convert("Europe/Oslo")
    assert as_column(series, "c").times().tolist() == [datetime(2024, 7, 1), None]


@pytest.mark.parametrize("values", ["abc", 3, None, np.zeros((2, 2)), [[1, 2]], [1j]])
def test_a_column_has_one_value_a_row(values):
    with pytest.raises(DataError, match="labels"):
        as_column(values, "labels")
