import numpy as np
import pytest

from hyperbit.errors import ArgumentError, DataError, ModelFileError
from hyperbit.learning.readout import FRACTION_BITS, Readout, Sums

RANDOM = np.random.default_rng(0)
STATES = RANDOM.integers(-64, 65, (300, 70), np.int8)
VALUES = RANDOM.integers(-(1 << 18), 1 << 18, (300, 3))
WEIGHTS = RANDOM.normal(size=(74, 2)) * np.r_[[100.0] * 70, 1, 1, 1, 1e4][:, None]
ROWS = np.c_[STATES, VALUES, np.ones(300)]


def summed(*batches):
    sums = Sums(70, outputs=2, values=3)
    for rows in batches:
        sums.add(STATES[rows], ROWS[rows] @ WEIGHTS, VALUES[rows])
    return sums


def test_batches_sum_to_the_exact_products(target):
    assert np.array_equal(summed(slice(100, None), slice(100)).gram.matrix(), ROWS.T @ ROWS)


def test_solving_recovers_a_linear_map():
    outputs = summed(slice(None)).solve(1e-9).apply(STATES, VALUES)
    assert np.abs(outputs - ROWS @ WEIGHTS).max() < 10  # of some 500,000


def test_the_penalty_spares_the_bias():
    sums = Sums(70)
    sums.add(STATES, 1000 + STATES[:, 0].astype(int))
    assert set(sums.solve(1e12).apply(STATES)[:, 0]) == {round(1000 + STATES[:, 0].mean())}


def test_outputs_follow_the_formula_in_unbounded_integers():
    readout = Readout.quantize(WEIGHTS, 70)
    values = VALUES << 12
    state = STATES.astype(object) @ readout.state_weights.T.astype(object)
    wide = values.astype(object) @ readout.value_weights.T.astype(object)
    total = wide + state * 2 ** readout.lifts.astype(object) + readout.biases.astype(object)
    assert readout.apply(STATES, values).tolist() == (total >> FRACTION_BITS).tolist()


def test_weights_that_add_up_to_one_carry_any_level_on():
    readout = Readout.quantize(np.array([[1 / 3], [1 / 3], [1 / 3], [0]]), 0)
    assert readout.apply(np.empty(0, np.int8), np.full(3, 1 << 29)) == [1 << 29]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: Sums(70).add(STATES, np.zeros(299)), DataError),
        (lambda: Sums(69).add(STATES, np.zeros(300)), DataError),
        (lambda: Sums(70).add(STATES, np.full(300, np.nan)), DataError),
        (lambda: Sums(70).add(STATES + 1, np.zeros(300)), DataError),
        (lambda: Sums(70).add(STATES / 2, np.zeros(300)), DataError),
        (lambda: Sums(70).solve(1), ArgumentError),
        (lambda: summed(slice(None)).solve(0), ArgumentError),
        (lambda: Readout.quantize(WEIGHTS * 1e4, 70), DataError),
    ],
)
def test_mistakes_raise_our_errors(call, error):
    with pytest.raises(error):
        call()


def test_stored_weights_that_could_overflow_are_refused():
    part = Readout.quantize(WEIGHTS, 70).to_part()
    part.arrays["lifts"] = np.full(2, 30, np.uint8)
    with pytest.raises(ModelFileError):
        Readout.from_part(part, 70, 3)
