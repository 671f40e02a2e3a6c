"""What a classifier needs of an encoder."""

import dataclasses
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from hyperbit.core.hypervectors import Hypervectors
from hyperbit.core.space import Space
from hyperbit.storage.part import Part


class Encoder(ABC):
    """Turns examples into vectors in two steps. An encoder never changes once it is made."""

    kind: ClassVar[str]
    space: Space

    @abstractmethod
    def read(self, examples: Any) -> Any:
        """The front step: return the examples as integers, or as normal text.

        The result has a length, and can be indexed by a slice or an array of rows.
        """

    @abstractmethod
    def encode_readings(self, readings: Any) -> Hypervectors:
        """The integer step, which a device repeats bit for bit."""

    def encode(self, examples: Any) -> Hypervectors:
        return self.encode_readings(self.read(examples))

    def resized(self, dim: int) -> Self:
        """Return the same encoder for another dimension. It takes the same readings."""
        fields: Any = self
        resized: Self = dataclasses.replace(fields, space=Space(dim, self.space.seed))
        return resized

    @property
    @abstractmethod
    def device_bytes(self) -> int:
        """The constant data that a device needs to encode."""

    @abstractmethod
    def describe(self) -> dict[str, Any]: ...

    @abstractmethod
    def to_part(self) -> Part: ...

    @classmethod
    @abstractmethod
    def from_part(cls, part: Part) -> Self: ...
