import pytest

import hyperbit as hb
from hyperbit.core.noise import flip_bits
from hyperbit.errors import ArgumentError
from hyperbit.symbolic.resonator import factor


def memories_of(space, factors, items):
    return [hb.ItemMemory(space, [f"{f}.{i}" for i in range(items)]) for f in range(factors)]


@pytest.mark.parametrize(("factors", "items"), [(1, 9), (2, 200), (3, 100), (4, 20), (3, 1)])
@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_product_is_factored(factors, items, noise):
    space = hb.Space()
    names = [f"{place}.{(7 * place + 3) % items}" for place in range(factors)]
    found = factor(flip_bits(hb.bind(*space[names]), noise), memories_of(space, factors, items))
    assert [match.name for match in found] == names
    assert found[0].distance == pytest.approx(noise, abs=0.02)


def test_the_exact_item_is_found_among_items_that_are_alike():
    space = hb.Space()
    memories = [hb.ItemMemory(space) for _ in range(3)]
    for place, memory in enumerate(memories):
        memory.add(
            range(30), [flip_bits(space[f"{place}"], 0.2, 99 * place + n) for n in range(30)]
        )
    product = hb.bind(memories[0][4], memories[1][17], memories[2][29])
    assert [match.name for match in factor(product, memories)] == [4, 17, 29]


def test_a_stranger_has_no_factors():
    space = hb.Space()
    assert factor(space["stranger"], memories_of(space, 3, 20), rounds=50) is None


def test_unusable_memories_are_refused():
    space = hb.Space()
    for memories in ([], memories_of(space, 2, 0), memories_of(hb.Space(64), 2, 2)):
        with pytest.raises(ArgumentError):
            factor(space["x"], memories)
