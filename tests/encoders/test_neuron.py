import numpy as np
import pytest

import hyperbit as hb
from hyperbit.encoders.neuron import GraphNeuron
from hyperbit.errors import ArgumentError, DataError


@pytest.mark.parametrize("dim", [77, 1024])
@pytest.mark.parametrize("pattern", ["GATTACA", "ACGT"])
def test_a_pattern_is_the_majority_of_shifted_vectors(dim, pattern):
    neuron = GraphNeuron(hb.Space(dim), len(pattern), "ACGT")
    vectors = zip(neuron.initial_vectors, pattern, strict=True)
    wanted = hb.bundle([hb.permute(vector, "ACGT".index(symbol)) for vector, symbol in vectors])
    assert neuron.encode([pattern]) == wanted


def test_patterns_with_symbols_in_common_lie_where_the_theory_says():
    neuron = GraphNeuron(hb.Space(100_000), 15, (0, 1))
    first, *others = neuron.encode([np.arange(15) >= common for common in (15, 1, 5, 10)])
    distances = [hb.distance(first, other) for other in others]
    assert distances == pytest.approx([0.4781, 0.3890, 0.2622], abs=0.005)


def test_decoding_returns_the_pattern_and_nothing_for_a_stranger():
    space = hb.Space(4000)
    neuron = GraphNeuron(space, 9, "abcdefghijklmnopqrstuvwxyz")
    assert "".join(neuron.decode(neuron.encode(["holograph"]))) == "holograph"
    assert neuron.decode(space["stranger"]) == [None] * 9
    assert len(neuron.encode([])) == 0


def test_mistakes_are_named():
    space = hb.Space(64)
    neuron = GraphNeuron(space, 3, "ab")
    with pytest.raises(DataError, match='pattern 1 holds "c"'):
        neuron.encode(["aba", "abc"])
    with pytest.raises(DataError, match="list of patterns"):
        neuron.encode("aba")
    with pytest.raises(ArgumentError, match="one vector at a time"):
        neuron.decode(space.random(2))
    with pytest.raises(ArgumentError, match="twice"):
        GraphNeuron(space, 3, "aba")
    with pytest.raises(ArgumentError, match="alphabet's size"):
        GraphNeuron(space, 3, range(65))
