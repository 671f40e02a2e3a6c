import numpy as np
import pytest

from hyperbit.errors import ModelFileError
from hyperbit.storage.container import read_model
from hyperbit.storage.model import StoredModel
from hyperbit.storage.part import Part, narrowest

PART = Part(
    {"count": 3, "share": 0.5, "on": True, "name": "a", "names": ["a"], "mixed": ["a", 1]},
    {"grid": np.ones((2, 3), np.int8), "gaps": np.array([np.nan])},
    {"inner": Part()},
)


def test_the_getters_return_what_fits():
    assert (PART.integer("count", 3, 3), PART.number("count"), PART.flag("on")) == (3, 3.0, True)
    assert (PART.text("name", ["a"]), PART.optional_text("absent")) == ("a", None)
    assert PART.array("grid", np.int8, None, 3) is PART.arrays["grid"]
    assert PART.counts("grid", 2, 3).dtype == np.int64


@pytest.mark.parametrize(
    ("getter", "arguments"),
    [
        (Part.integer, ["count", 4, 9]),
        (Part.integer, ["share", 0, 9]),
        (Part.integer, ["on", 0, 9]),
        (Part.number, ["share", 0.6]),
        (Part.number, ["name"]),
        (Part.flag, ["count"]),
        (Part.text, ["name", ["b"]]),
        (Part.optional_text, ["count"]),
        (Part.texts, ["name"]),
        (Part.texts, ["mixed"]),
        (Part.array, ["absent", np.int8]),
        (Part.array, ["grid", np.int8, None]),
        (Part.array, ["grid", np.int8, 3, None]),
        (Part.array, ["grid", np.uint8, 2, 3]),
        (Part.array, ["gaps", np.float64, 1]),
        (Part.counts, ["gaps", 1]),
        (Part.part, ["absent"]),
    ],
)
def test_the_getters_name_what_does_not(getter, arguments):
    with pytest.raises(ModelFileError, match=f'"{arguments[0]}"'):
        getter(PART, *arguments)


@pytest.mark.parametrize(
    ("counts", "size"), [([], 1), ([127, -127], 1), ([128], 2), ([-40_000], 4), ([2**31], 8)]
)
def test_narrowest_loses_nothing(counts, size):
    narrow = narrowest(np.array(counts, np.int64))
    assert (narrow.tolist(), narrow.itemsize) == (counts, size)


class Nested(StoredModel):
    kind = "nested"
    from_part = describe = None

    def to_part(self):
        return Part(parts={"training": Part(), "inner": Part(parts={"training": Part()})})


def test_what_only_training_needs_can_be_left_out_at_every_depth(tmp_path):
    Nested().save(tmp_path / "whole.hb")
    Nested().save(tmp_path / "small.hb", trainable=False)
    whole, small = (read_model(tmp_path / name)[1] for name in ("whole.hb", "small.hb"))
    assert whole.same_as(Nested().to_part())
    assert small.same_as(Part(parts={"inner": Part()}))
    assert not small.same_as(whole)
