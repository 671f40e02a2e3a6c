import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import hyperbit as hb
from hyperbit.core.noise import flip_bits
from hyperbit.errors import ArgumentError, MissingItemError, ModelFileError
from hyperbit.storage.container import write_model
from tests import oracle

SPACE = hb.Space(1000, seed=3)
NAMES = ["dollar", "", "1", 1, -(2**70), "東京\0", "\ud800", '"\n']


@pytest.fixture
def memory():
    memory = hb.ItemMemory(SPACE)
    memory.add(NAMES, SPACE.random(len(NAMES)))
    return memory


@given(st.lists(st.tuples(st.booleans(), st.lists(st.sampled_from(NAMES), max_size=4))))
def test_adding_and_removing_behave_as_a_dict_does(changes):
    memory, expected = hb.ItemMemory(SPACE), {}
    for turn, (adding, names) in enumerate(changes):
        if adding:
            vectors = SPACE.random(len(names), str(turn))
            memory.add(names, vectors)
            expected |= zip(names, vectors, strict=True)
        else:
            memory.remove([name for name in names if name in expected])
            expected = {name: vector for name, vector in expected.items() if name not in names}
    assert {name: memory[name] for name in memory} == expected
    assert dict(zip(memory.names, memory.vectors, strict=True)) == expected
    assert [match.name for match in memory.clean_up(memory.vectors)] == memory.names


def test_a_name_alone_stores_its_own_vector():
    memory = hb.ItemMemory(SPACE, np.array(["peso", "yen"]))
    memory.add("krona")
    assert memory.vectors == SPACE[["peso", "yen", "krona"]]
    assert {type(name) for name in memory} == {str}


def test_what_was_handed_out_outlives_a_change(memory):
    first, every = memory["dollar"], memory.vectors
    memory.remove("dollar")
    assert (first, every) == (SPACE.random(1), SPACE.random(len(NAMES)))


def test_a_failed_change_leaves_the_memory_as_it_was(memory):
    with pytest.raises(MissingItemError, match='no item "peso"'):
        memory.remove(["dollar", "peso"])
    with pytest.raises(ArgumentError, match="2 names for 1 vectors"):
        memory.add(["a", "b"], SPACE["a"])
    with pytest.raises(ArgumentError, match="string or an integer"):
        memory.add(["a", 1.5])
    with pytest.raises(ArgumentError, match="bits"):
        memory.add("a", hb.Space(999)["a"])
    assert memory.names == NAMES


@pytest.mark.parametrize("k", [1, 10, 1000])
def test_nearest_gives_the_top_k(target, k):
    items, queries, memory = SPACE.random(300), SPACE.random(7, "queries"), hb.ItemMemory(SPACE)
    memory.add(range(300), items)
    rows, distances = oracle.nearest(queries.bits, items.bits, k)
    assert_array_equal(memory.nearest(queries, k).names, rows)
    assert_array_equal(memory.nearest(queries, k).distances, distances / SPACE.dim)
    assert memory.nearest(queries[0], k).names.shape == (1, min(k, 300))
    assert memory.nearest(queries[:0], k).names.shape == (0, min(k, 300))


def test_clean_up_finds_a_noisy_item_and_nothing_for_a_stranger(memory):
    match = memory.clean_up(flip_bits(memory["dollar"], 0.3))
    assert match.name == "dollar"
    assert match.sigmas == pytest.approx((0.5 - match.distance) / (0.5 / 1000**0.5))
    assert memory.clean_up(SPACE["stranger"]) is None
    assert {match.name for match in memory.matches(hb.bundle(memory.vectors[:3]))} == set(NAMES[:3])


def test_strangers_match_at_the_stated_rate():
    memory = hb.ItemMemory(SPACE, map(str, range(50)))
    found = memory.clean_up(SPACE.random(20_000), false_match_rate=0.02)
    assert 0.013 < np.mean([match is not None for match in found]) < 0.023


def test_an_empty_memory_matches_nothing_and_has_no_nearest():
    empty = hb.ItemMemory(SPACE)
    assert (empty.clean_up(SPACE.random(2)), empty.matches(SPACE["a"])) == ([None, None], [])
    with pytest.raises(ArgumentError, match="empty"):
        empty.nearest(SPACE["a"])


def test_threads_share_one_memory(memory):
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda name: memory.clean_up(memory[name]).name, NAMES * 20)
        assert list(found) == NAMES * 20


@pytest.mark.parametrize("mmap", [False, True])
def test_a_saved_memory_is_searched_and_changed_and_the_file_stays(memory, tmp_path, mmap):
    path = tmp_path / "memory.hb"
    memory.save(path)
    content, loaded = path.read_bytes(), hb.load(path, mmap=mmap)
    assert (loaded.space, loaded.names, loaded.vectors) == (SPACE, NAMES, memory.vectors)
    assert loaded.nearest(memory.vectors).names[:, 0].tolist() == NAMES
    loaded.remove("dollar")
    loaded.add("", SPACE["other"])
    assert (len(loaded), loaded[""], path.read_bytes()) == (len(NAMES) - 1, SPACE["other"], content)
    hb.ItemMemory(SPACE).save(path)
    assert hb.load(path, mmap=mmap).names == []


def test_a_mapped_memory_stays_on_the_disk_even_when_its_file_is_replaced(tmp_path):
    space, path = hb.Space(100_000), tmp_path / "memory.hb"
    hb.ItemMemory(space, range(400)).save(path)
    hb.load(path)  # the first one imports modules
    tracemalloc.start()
    mapped = hb.load(path, mmap=True)
    assert mapped.nearest(space["399"]).names == 399
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < path.stat().st_size / 10
    hb.ItemMemory(space, ["other"]).save(path)
    assert mapped.nearest(space["7"]).names == 7


def text(content):
    return np.frombuffer(content.encode(), np.uint8)


@pytest.mark.parametrize(
    "arrays",
    [
        {"names": text('["a", "a"]')},
        {"names": text('["a"]')},
        {"names": text('"ab"')},
        {"names": text('["a", null]')},
        {"names": text("[" * 100_000)},
        {"vectors": np.ones((2, 16), np.uint64) << 63},
        {"vectors": np.zeros((2, 8), np.uint64)},
    ],
)
def test_a_file_that_makes_no_sense_is_refused(tmp_path, arrays):
    part = hb.ItemMemory(SPACE, ["a", "b"]).to_part()
    part.arrays |= arrays
    write_model(tmp_path / "memory.hb", "item memory", part)
    with pytest.raises(ModelFileError, match="not a valid item memory"):
        hb.load(tmp_path / "memory.hb")
