import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import hyperbit as hb
from hyperbit import Accumulator
from hyperbit.errors import ArgumentError, CapacityError

SPACE = hb.Space(65)
weight_lists = st.lists(st.integers(-5, 5) | st.integers(-(2**55), 2**55), max_size=8)


@given(weight_lists)
def test_weighted_sums_are_exact(weights):
    vectors = SPACE.random(len(weights))
    total = Accumulator(SPACE).add(vectors, weights)
    assert_array_equal(total.sums, np.array(weights, np.int64) @ vectors.bipolar)
    assert total.total == sum(weights)


@given(weight_lists)
def test_addition_is_invertible_before_the_threshold(weights):
    kept, passing = SPACE.random(4, "kept"), SPACE.random(len(weights))
    total = Accumulator(65).add(passing, weights).add(kept).subtract(passing, weights)
    assert total.majority() == hb.bundle(kept)


@given(weight_lists, st.integers(0, 8))
def test_parts_merge_into_the_whole(weights, cut):
    vectors = SPACE.random(len(weights))
    first, rest = (Accumulator(65).add(vectors[s], weights[s]) for s in (slice(cut), slice(cut, 9)))
    before = rest.sums
    assert_array_equal(first.merge(rest).sums, Accumulator(65).add(vectors, weights).sums)
    assert_array_equal(rest.sums, before)


def test_a_weight_is_a_number_of_repeats():
    a, b, c = SPACE.random(3)
    assert hb.bundle([a, b, c], [2, 1.0, 1]) == hb.bundle([a, a, b, c])
    assert hb.bundle([a, b], 6) == hb.bundle([a, b])


def test_an_overflow_is_refused_and_changes_nothing():
    total = Accumulator(65).add(SPACE["a"], 2**61)
    for overflow in (lambda: total.add(SPACE.random(4), 2**61), lambda: total.merge(total)):
        with pytest.raises(CapacityError, match="smaller"):
            overflow()
    assert (total.total, total.majority()) == (2**61, SPACE["a"])


@pytest.mark.parametrize("weights", [0.5, np.nan, "1", 2**63, 10**30, [1, 2, 3], [[1, 2]]])
def test_other_weights_are_refused(weights):
    with pytest.raises(ArgumentError, match="weight"):
        Accumulator(65).add(SPACE.random(2), weights)


@pytest.mark.parametrize("other", [Accumulator(66), SPACE["a"]])
def test_only_a_like_accumulator_merges(other):
    with pytest.raises(ArgumentError, match="Accumulator of 65 bits"):
        Accumulator(65).merge(other)
