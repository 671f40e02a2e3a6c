import string
from random import Random

import pytest

from examples import offset_profile as example
from hyperbit import Space, bundle, permute, theory
from hyperbit.errors import ArgumentError, CapacityError
from hyperbit.symbolic.substrings import encode_string, offset_profile


def test_a_string_is_the_majority_of_its_shifted_symbols():
    space = Space(1000)
    expected = bundle([space["a"], permute(space["b"], 1), permute(space["a"], 2)])
    assert encode_string("aba", space) == expected


@pytest.mark.parametrize("offset", [0, 17, 40])
def test_the_dip_is_at_the_offset(offset):
    text = "".join(Random(1).choices(string.ascii_lowercase, k=60))
    profile = offset_profile(text, text[offset : offset + 20])
    assert profile.offsets.tolist() == list(range(-19, 60))
    assert profile.best == offset


def test_the_dip_is_as_deep_as_theory_says():
    profile = offset_profile("abcdefghijklmno", "01234abcdefghij")
    assert profile.best == -5
    assert profile.distances.min() == pytest.approx(theory.overlap_distance(15, 10), abs=0.02)
    assert sorted(profile.distances)[1] > 0.47


def test_what_one_vector_cannot_hold_is_refused():
    with pytest.raises(CapacityError, match="Use match"):
        offset_profile("a" * 100, "ab", Space(100))
    with pytest.raises(ArgumentError, match="pattern"):
        offset_profile("abc", "")


def test_the_example(tmp_path, capsys):
    example.main(["--figure", str(tmp_path / "profile.png")])
    assert f"offset {example.TEXT.index('shifted')}:" in capsys.readouterr().out
    assert (tmp_path / "profile.png").read_bytes().startswith(b"\x89PNG")
