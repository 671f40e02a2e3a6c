import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyperbit import _native

letters = st.lists(st.integers(0, 2), max_size=25).map(lambda x: np.array(x, np.uint32))


def best_score(a, b, penalty):
    """The best of all pairs of prefixes, by the textbook table of edit distances."""
    edits = np.add.outer(np.arange(len(a) + 1), np.arange(len(b) + 1))
    taken = edits.copy()
    for i, j in np.ndindex(len(a), len(b)):
        edits[i + 1, j + 1] = min(
            edits[i, j] + (a[i] != b[j]), edits[i, j + 1] + 1, edits[i + 1, j] + 1
        )
    return (taken - penalty * edits).max()


@given(letters, letters, st.booleans(), st.sampled_from([3, 8]))
def test_extend_finds_the_best_alignment(a, b, backward, penalty):
    marks = _native.extend(a, b, backward, penalty, 100)
    edits = len(marks) - marks.count("=")
    score = 2 * len(marks) - marks.count("I") - marks.count("D") - penalty * edits
    step = -1 if backward else 1
    assert score == best_score(a[::step], b[::step], penalty)


@given(letters, letters, st.integers(0, 30))
def test_probe_goes_as_far_as_extend(a, b, most):
    places = np.array(list(np.ndindex(len(a) + 1, len(b) + 1)), np.int32)
    lengths = np.empty(len(places), np.int32)
    _native.probe(a, b, places, most, 8, 5, lengths)
    for (i, j), length in zip(places, lengths, strict=True):
        marks = _native.extend(a[max(i - most, 0) : i], b[max(j - most, 0) : j], True, 8, 5)
        marks += _native.extend(a[i : i + most], b[j : j + most], False, 8, 5)
        assert length == len(marks) - marks.count("I")


@pytest.mark.parametrize("place", [(-1, 0), (0, 4)])
def test_probe_stays_inside_the_texts(place):
    text = np.zeros(3, np.uint32)
    with pytest.raises(ValueError, match="out of range"):
        _native.probe(text, text, np.array([place], np.int32), 8, 8, 5, np.empty(1, np.int32))
