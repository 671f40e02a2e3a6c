import numpy as np
import pytest

import hyperbit as hb
from hyperbit.core.noise import flip_bits, stick_bits
from hyperbit.errors import ArgumentError

VECTORS = hb.Space().random(5)


@pytest.mark.parametrize("rate", [0, 0.1, 1])
def test_the_share_of_changed_bits(rate):
    assert hb.distance(flip_bits(VECTORS, rate), VECTORS) == pytest.approx(rate, rel=0.12)
    assert hb.distance(stick_bits(VECTORS, rate), VECTORS) == pytest.approx(rate / 2, rel=0.17)


def test_faults_follow_the_seed_and_differ_from_row_to_row():
    same = VECTORS[np.zeros(500, int)]
    flipped = flip_bits(same, 0.1, seed=1)
    assert flipped == flip_bits(same, 0.1, seed=1) != flip_bits(same, 0.1, seed=2)
    assert len(set(flipped)) == 500


def test_a_stuck_cell_holds_the_same_whatever_is_written():
    assert stick_bits(VECTORS, 1) == stick_bits(~VECTORS, 1)


def test_a_single_vector_stays_single_and_a_rate_is_a_share():
    assert flip_bits(VECTORS[0], 0.1).is_single
    assert stick_bits(VECTORS[0], 0.1).is_single
    with pytest.raises(ArgumentError, match="from 0 to 1"):
        flip_bits(VECTORS, 10)
