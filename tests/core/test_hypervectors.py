import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hyperbit as hb
from hyperbit import Hypervectors
from hyperbit.errors import ArgumentError
from tests import oracle


@pytest.mark.parametrize("dim", [1, 63, 65, 10_000])
@pytest.mark.parametrize("batch", [(), (0,), (3,)])
def test_every_form_converts_back(dim, batch):
    bits = np.random.default_rng(0).integers(2, size=(*batch, dim))
    vectors = Hypervectors.from_bits(bits)
    assert_array_equal(vectors.bits, bits.astype(np.uint8), strict=True)
    assert_array_equal(vectors.bipolar, (2 * bits - 1).astype(np.int8), strict=True)
    assert_array_equal(vectors.packed, np.packbits(bits, -1, bitorder="little"), strict=True)
    assert_array_equal(np.asarray(vectors), bits)
    assert_array_equal((~vectors).words, oracle.pack(np.atleast_2d(1 - bits)))
    for again in (
        Hypervectors.from_bits(np.asfortranarray(bits == 1)),
        Hypervectors.from_bipolar(vectors.bipolar.astype(float)),
        Hypervectors.from_packed(vectors.packed, dim),
        pickle.loads(pickle.dumps(vectors)),
    ):
        assert (again, again.is_single, hash(again)) == (vectors, not batch, hash(vectors))


def test_bit_i_is_bit_i_mod_8_of_byte_i_div_8():
    assert Hypervectors.from_bits([1, 0, 0, 0, 0, 0, 0, 0, 0, 1]).packed.tolist() == [1, 2]


def test_vectors_never_change():
    packed = np.zeros(64, np.uint8)
    vector = Hypervectors.from_packed(packed)
    packed[:] = vector.packed[:] = vector.bits[:] = 1
    with pytest.raises(ValueError, match="read-only"):
        vector.words[0, 0] = 1
    assert not vector.bits.any()


@pytest.mark.parametrize(
    "index",
    [1, -1, np.int64(2), slice(1, 3), slice(None, None, -2), [3, -4, 3], [], np.arange(4) > 1],
)
def test_a_batch_is_indexed_as_an_array_is(index):
    many = hb.Space(65).random(4)
    assert_array_equal(many[index].bits, many.bits[index], strict=True)


@pytest.mark.parametrize("index", [4, -5, [0, 4]])
def test_an_index_past_the_end_is_refused(index):
    with pytest.raises(IndexError):
        hb.Space(65).random(4)[index]


def test_equal_bits_of_another_dimension_are_not_equal():
    assert Hypervectors.from_bits([1, 0]) != Hypervectors.from_bits([1, 0, 0])


@pytest.mark.parametrize(
    ("convert", "arguments", "message"),
    [
        (Hypervectors.from_bits, [[-1, 1]], "from_bipolar"),
        (Hypervectors.from_bits, [[0.5, np.nan]], "0 or 1"),
        (Hypervectors.from_bits, [[]], "dim"),
        (Hypervectors.from_bits, [np.zeros((2, 2, 2))], "one or two axes"),
        (Hypervectors.from_bipolar, [[0, 1]], "from_bits"),
        (Hypervectors.from_packed, [[1, 2]], "uint8"),
        (Hypervectors.from_packed, [np.zeros(2, np.uint8), 17], "need 3"),
        (Hypervectors.from_packed, [np.array([128], np.uint8), 7], "bit order"),
    ],
)
def test_an_array_of_another_form_is_refused(convert, arguments, message):
    with pytest.raises(ArgumentError, match=message):
        convert(*arguments)
