"""The formulas against published figures, and against measured vectors."""

import math

import numpy as np
import pytest

import hyperbit as hb
from hyperbit import theory
from hyperbit.core.noise import flip_bits
from hyperbit.errors import ArgumentError, CapacityError

WIDE = hb.Space(400_000)
FIVE_SIGMAS = 2.5 / math.sqrt(WIDE.dim)


def test_the_published_figures():
    assert [theory.member_distance(n) for n in (1, 3, 5, 7)] == [0, 0.25, 0.3125, 0.34375]
    assert [theory.graph_neuron_capacity(d) for d in (1000, 5000, 10_000, 20_000)] == [
        7,
        43,
        89,
        183,
    ]
    overlaps = [theory.overlap_distance(15, common) for common in (0, 1, 5, 10, 15)]
    assert overlaps == pytest.approx([0.5, 0.4781, 0.3890, 0.2622, 0], abs=5e-5)


@pytest.mark.parametrize("count", [1, 2, 3, 4, 7, 20, 89])
def test_a_member_lies_where_theory_says(count):
    members = WIDE.random(count)
    measured = hb.distance(hb.bundle(members), members)
    assert measured == pytest.approx(theory.member_distance(count), abs=FIVE_SIGMAS)


def test_very_large_bundles_follow_the_same_formula():
    exact = math.comb(1000, 500) / 2**1001
    assert 0.5 - theory.member_distance(1001) == pytest.approx(exact, rel=1e-7)
    assert 0.5 - theory.member_distance(10**18) == pytest.approx((2e18 * math.pi) ** -0.5, rel=1e-6)


@pytest.mark.parametrize(
    ("count", "common"), [(15, 1), (15, 5), (15, 10), (2, 1), (6, 3), (6, 5), (6, 6)]
)
def test_overlapping_bundles_lie_where_theory_says(count, common):
    members = WIDE.random(2 * count - common)
    measured = hb.distance(hb.bundle(members[:count]), hb.bundle(members[-count:]))
    assert measured == pytest.approx(theory.overlap_distance(count, common), abs=FIVE_SIGMAS)


def test_recall_is_as_likely_as_theory_says():
    assert theory.recall_probability(0, 27) == pytest.approx(1 / 27)
    assert theory.recall_probability(1, 2) == pytest.approx((1 + math.erf(0.5)) / 2)
    space, count, symbols, right = hb.Space(1000), 101, 27, []
    for trial in range(40):
        members, strangers = (
            space.random(count, f"in {trial}"),
            space.random(count * 26, f"out {trial}"),
        )
        whole = hb.bundle(members)
        rival = hb.distance(whole, strangers).reshape(count, symbols - 1).min(axis=1)
        right.append((1 + np.sign(rival - hb.distance(whole, members))) / 2)
    assert np.mean(right) == pytest.approx(theory.bundle_recall(1000, count, symbols), abs=0.025)


def test_the_threshold_is_the_last_distance_within_the_rate():
    assert theory.chance_of_match(0.1, 10) == pytest.approx(11 / 1024)
    assert theory.chance_of_match(1, 10, 5) == pytest.approx(1)
    for dim, items in [(65, 1), (10_000, 1), (10_000, 10**6)]:
        threshold = theory.match_threshold(dim, items)
        within, past = (
            theory.chance_of_match(d, dim, items) for d in (threshold, threshold + 1 / dim)
        )
        assert within <= 1e-6 < past
    assert theory.match_threshold(16) < 0


@pytest.mark.parametrize("count", [1, 3, 21, 301])
@pytest.mark.parametrize(("items", "bit_errors"), [(1, 0), (10**6, 0.2)])
def test_capacity_and_required_dim_are_inverse(count, items, bit_errors):
    dim = theory.required_dim(count, items, bit_errors=bit_errors)
    assert theory.capacity(dim, items, bit_errors=bit_errors) == count
    assert theory.capacity(dim - 1, items, bit_errors=bit_errors) < count


@pytest.mark.parametrize("bit_errors", [0, 0.2])
def test_at_the_required_dim_members_are_missed_at_about_the_given_rate(bit_errors):
    count, items, rate, missed = 21, 100, 0.05, []
    dim = theory.required_dim(count, items, rate, bit_errors)
    for seed in range(150):
        members = hb.Space(dim, seed).random(count)
        whole = flip_bits(hb.bundle(members), bit_errors, seed)
        missed.append(hb.distance(whole, members) > theory.match_threshold(dim, items, rate))
    assert np.mean(missed) == pytest.approx(rate, abs=0.015)


def test_what_makes_no_sense_is_refused():
    with pytest.raises(CapacityError, match="Split it"):
        theory.required_dim(10**18)
    for mistake in (
        lambda: theory.member_distance(0),
        lambda: theory.overlap_distance(3, 4),
        lambda: theory.chance_of_match(-0.1, 100),
        lambda: theory.match_threshold(100, 1, 0),
        lambda: theory.capacity(100, bit_errors=0.5),
    ):
        with pytest.raises(ArgumentError):
            mistake()
