"""A model as plain data: a tree of settings and arrays."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from hyperbit.arrays import Array
from hyperbit.errors import ModelFileError


@dataclass
class Part:
    """JSON settings, arrays and further parts, each by name.

    A file may say anything, so models read a part through the getters, which check what they
    return. No size is taken on trust: it is bounded, or is the shape of an array that is there.
    """

    settings: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Array] = field(default_factory=dict)
    parts: dict[str, "Part"] = field(default_factory=dict)

    def integer(self, name: str, low: int, high: int) -> int:
        value = self.settings.get(name)
        require(type(value) is int and low <= value <= high, name)
        return int(self.settings[name])

    def number(self, name: str, low: float = -math.inf, high: float = math.inf) -> float:
        value = self.settings.get(name)
        require(isinstance(value, int | float) and low <= value <= high, name)
        return float(self.settings[name])

    def flag(self, name: str) -> bool:
        require(type(self.settings.get(name)) is bool, name)
        return bool(self.settings[name])

    def text(self, name: str, choices: Collection[str] | None = None) -> str:
        value = self.settings.get(name)
        require(isinstance(value, str) and (choices is None or value in choices), name)
        return str(value)

    def optional_text(self, name: str) -> str | None:
        return None if self.settings.get(name) is None else self.text(name)

    def texts(self, name: str) -> list[str]:
        values = self.settings.get(name)
        require(isinstance(values, list) and all(isinstance(item, str) for item in values), name)
        return list(self.settings[name])

    def array(self, name: str, dtype: DTypeLike, *shape: int | None) -> Array:
        """Return an array of this type and shape; None stands for any length."""
        require(name in self.arrays, name)
        array = self.arrays[name]
        fits = array.ndim == len(shape) and all(
            wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
        )
        require(fits and array.dtype == np.dtype(dtype), name)
        require(array.dtype.kind != "f" or np.isfinite(array).all(), name)
        return array

    def counts(self, name: str, *shape: int | None) -> Array:
        """Return, as int64, an array that `narrowest` stored."""
        require(name in self.arrays and self.arrays[name].dtype.kind == "i", name)
        return self.array(name, self.arrays[name].dtype, *shape).astype(np.int64)

    def part(self, name: str) -> "Part":
        require(name in self.parts, name)
        return self.parts[name]

    def same_as(self, other: "Part") -> bool:
        return (
            self.settings == other.settings
            and self.arrays.keys() == other.arrays.keys()
            and self.parts.keys() == other.parts.keys()
            and all(np.array_equal(array, other.arrays[n]) for n, array in self.arrays.items())
            and all(part.same_as(other.parts[name]) for name, part in self.parts.items())
        )


def require(holds: object, name: str) -> None:
    """Refuse a stored value, called `name`, that makes no sense."""
    if not holds:
        raise ModelFileError(f'its "{name}" is missing or out of range')


def narrowest(counts: Array) -> Array:
    """Return integers in the smallest signed type that holds them all, to keep files small."""
    largest = max(int(counts.max(initial=0)), -int(counts.min(initial=0)))
    return counts.astype(np.min_scalar_type(-largest - 1))
