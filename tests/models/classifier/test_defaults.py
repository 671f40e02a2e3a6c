"""What must not matter to the untuned model, and what it must get right."""

import numpy as np
import pandas as pd
import pytest

import hyperbit as hb
from hyperbit.errors import DataError


def fit(X, y):
    return hb.Classifier(dim=2048).fit(X, y)


def test_row_order_units_column_order_constants_and_identifiers_change_nothing(penguins):
    X, y = penguins.drop(columns="species"), penguins["species"]
    expected = fit(X, y).scores(X)
    order = np.random.default_rng(0).permutation(len(X))
    assert np.array_equal(fit(X.iloc[order], y.iloc[order]).scores(X), expected)
    for other in (
        X.assign(body_mass_g=X["body_mass_g"] / 1000, bill_length_mm=X["bill_length_mm"] + 1e4),
        X[X.columns[::-1]],
        X.assign(site="Palmer", zero=0, row=range(len(X)), tag=[f"N{n}" for n in order]),
    ):
        assert np.array_equal(fit(other, y).scores(other), expected)


def test_wild_values_in_training_do_not_flatten_a_column():
    random = np.random.default_rng(0)
    X = random.random((400, 2))
    y = X[:, 0] > 0.5
    wild = X.copy()
    wild[:4, 0] = [1e12, -1e9, -999, 9999]
    assert fit(wild, y).score(X[4:], y[4:]) > 0.97


def test_a_row_repeated_thousands_of_times_does_not_take_over(blobs):
    (X, y), test = blobs(300), blobs(1000, seed=1)
    flooded = np.r_[np.arange(300), np.zeros(20_000, int)]
    assert fit(X[flooded], y[flooded]).score(*test) > fit(X, y).score(*test) - 0.03


def test_a_rare_class_is_found(blobs, learner):
    X, y = blobs(4000, classes=2, spread=0.5)
    kept = (y == 0) | (np.arange(4000) < 20)
    X_test, y_test = blobs(400, classes=2, spread=0.5, seed=1)
    model = hb.Classifier(learner, dim=1024).fit(X[kept], y[kept])
    assert model.score(X_test[y_test == 1], y_test[y_test == 1]) > 0.7
    assert model.score(X_test[y_test == 0], y_test[y_test == 0]) > 0.9


def test_interactions_are_learnt_among_columns_of_noise():
    X = np.random.default_rng(0).uniform(-1, 1, (2500, 12))
    y = X[:, 0] * X[:, 1] > 0
    model = fit(X[:1500], y[:1500])
    assert model.score(X[1500:], y[1500:]) > 0.93
    assert set(list(model.describe()["column_weights"])[:2]) == {"x0", "x1"}


def test_a_table_of_a_few_repeated_rows_is_learnt():
    X = pd.DataFrame({"a": ["yes", "yes", "no", "no"] * 50, "b": ["yes", "no"] * 100})
    model = fit(X, X["a"] != X["b"])
    assert model.predict(X[:4]).tolist() == [False, True, True, False]
    assert model.confidence(X[:4]).min() > 0.9


def test_gaps_and_free_text_carry_information():
    random = np.random.default_rng(0)
    y = np.arange(400) % 4
    words = np.where(y % 2, "pump is leaking oil", "belt makes a noise")
    notes = [f"{text} near bay {random.integers(1000)}" for text in words]
    X = pd.DataFrame({"note": notes, "level": np.where(y < 2, np.nan, random.random(400))})
    model = fit(X[:300], y[:300])
    assert model.describe()["columns"] == {"note": "text", "level": "number"}
    assert model.score(X[300:], y[300:]) > 0.97


def test_the_length_of_a_gram_follows_the_text():
    random = np.random.default_rng(0)
    alphabets = [[chr(0x4E00 + 300 * label + n) for n in range(450)] for label in range(2)]
    y = np.arange(400) % 2
    texts = ["".join(random.choice(alphabets[label], 20)) for label in y]
    model = fit(texts[:300], y[:300])
    assert model.describe()["ngram"] == 1
    assert model.score(texts[300:], y[300:]) > 0.9


def test_one_example_a_class_is_enough(blobs, learner):
    model = hb.Classifier(learner, dim=1024).fit(*blobs(4, spread=0.2))
    X, y = blobs(200, spread=0.2, seed=1)
    assert model.score(X, y) > 0.95
    assert 0.4 < model.confidence(X).mean() < 0.999


def test_confidence_is_the_chance_of_being_right(blobs, learner):
    model = hb.Classifier(learner, dim=1024).fit(*blobs(1500, spread=1.2))
    X, y = blobs(3000, spread=1.2, seed=1)
    assert 0.5 < model.score(X, y) < 0.9
    assert model.confidence(X).mean() == pytest.approx(model.score(X, y), abs=0.08)
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("gap", [None, np.nan, "", "  "])
def test_a_missing_label_is_an_error(gap):
    with pytest.raises(DataError, match=r"row 2.*label is missing"):
        fit([[1.0], [2.0], [3.0]], [0, 1, gap])


def test_na_is_a_label_among_words_and_a_gap_among_numbers():
    assert fit([[1.0], [2.0]], ["NA", "EU"]).labels == ("EU", "NA")
    with pytest.raises(DataError, match="label is missing"):
        fit([[1.0], [2.0]], ["NA", "1"])


@pytest.mark.parametrize("target", ["bill_length_mm", "body_mass_g"])
def test_a_continuous_target_is_refused(penguins, target, learner):
    with pytest.raises(DataError, match=f'"{target}" looks continuous'):
        hb.Classifier(learner).fit(penguins.dropna(), target)


def test_ages_are_a_quantity_though_whole_and_close_together():
    ages = np.random.default_rng(0).normal(45, 8, 5000).clip(25, 65).round()
    with pytest.raises(DataError, match="looks continuous"):
        fit(ages[:, None] / 7, ages)


@pytest.mark.parametrize(
    "labels", [np.arange(60), np.arange(60) + 101, np.arange(60) % 5 / 2, np.arange(300) % 30 * 100]
)
def test_numbered_classes_are_not_taken_for_a_quantity(labels):
    X = np.random.default_rng(0).random((len(labels), 3))
    assert len(hb.Classifier("bundle", dim=256).fit(X, labels).classes) == len(set(labels))


@pytest.mark.parametrize(
    ("name", "target", "ignore", "least"),
    [
        ("tables/titanic.csv", "survived", [], 0.75),
        ("tables/bank_marketing.csv", "y", [], 0.88),
        ("cardiotocography/data.csv", "NSP", ["CLASS"], 0.92),
    ],
)
def test_real_tables(real_data, name, target, ignore, least):
    table = pd.read_csv(real_data / name, sep=None, engine="python").drop(columns=ignore)
    is_test = table.index % 4 == 3
    assert hb.Classifier().fit(table[~is_test], target).score(table[is_test], target) > least


def test_hundreds_of_classes_get_fewer_dimensions(blobs):
    model = hb.Classifier("bundle").fit(*blobs(2400, classes=1200, columns=20, spread=0.2))
    assert model.describe()["dim"] == 3072
    assert model.score(*blobs(1200, classes=1200, columns=20, spread=0.2, seed=1)) > 0.95
