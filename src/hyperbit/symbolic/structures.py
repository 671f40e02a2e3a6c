"""Records, sets and sequences, each held in one vector and read by unbinding and clean-up.

A record bundles role XOR value, a sequence place XOR value, and a set its values. A nested
structure adds its key XOR a mark of its kind, and key XOR each of its own members shifted. All
levels go into one exact sum, so that none is weaker than another.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from hyperbit.core import theory
from hyperbit.core.algebra import bundle, distance, permute
from hyperbit.core.hypervectors import Hypervectors, check_dim, stack
from hyperbit.core.memory import ItemMemory, Match
from hyperbit.errors import ArgumentError, CapacityError, whole_number
from hyperbit.symbolic.names import as_name
from hyperbit.symbolic.vocabulary import FALSE_MATCH_RATE, MAX_NAMES, Vocabulary

MAX_DEPTH = 32


@dataclass(frozen=True)
class Structure(ABC):
    """A vector, which may be noisy, and the vocabulary to read it with. It holds nothing else."""

    vocabulary: Vocabulary
    vector: Hypervectors

    mark: ClassVar[int]
    """The name, among the values, of the vector that says "one of this kind is nested here"."""

    def __post_init__(self) -> None:
        check_dim(self.vector, self.vocabulary.space.dim)
        if len(self.vector) != 1:
            raise ArgumentError(f"a structure is one vector, not {len(self.vector)}.")
        object.__setattr__(self, "vector", self.vector[0])

    @classmethod
    def encode(cls, vocabulary: Vocabulary, content: Any) -> Self:
        """Bundle `content`, or raise `CapacityError` if a part of it could not be read back."""
        members = cls._members(vocabulary, content, 0) or [cls._mark_vector(vocabulary)]
        batch, dim = stack(members), vocabulary.space.dim
        if len(batch) > vocabulary.capacity:
            raise CapacityError(
                f"{dim:,} bits hold {vocabulary.capacity:,} members, not {len(batch):,}. "
                f"Use a Space of at least {vocabulary.dim_for(len(batch)):,} bits."
            )
        vector = bundle(batch)
        if distance(batch, vector).max() > theory.match_threshold(dim, MAX_NAMES, FALSE_MATCH_RATE):
            raise CapacityError(f"a member would be lost in {dim:,} bits. Use a larger Space.")
        return cls(vocabulary, vector)

    @abstractmethod
    def to_python(self) -> Any:
        """Decode into dicts, sets and lists of names."""

    @classmethod
    @abstractmethod
    def _members(cls, vocabulary: Vocabulary, content: Any, depth: int) -> list[Hypervectors]: ...

    @classmethod
    def _mark_vector(cls, vocabulary: Vocabulary) -> Hypervectors:
        if cls.mark not in vocabulary.values:
            vocabulary.values.add(cls.mark, vocabulary.space.random(1, f"mark {cls.mark}"))
        return vocabulary.values[cls.mark]

    def _read(self, keys: Hypervectors) -> list[Match | None]:
        """Return what is bound to each key. A nested structure takes the place of its mark."""
        unbound = self.vector ^ keys[:]
        found = self.vocabulary.values.clean_up(unbound, FALSE_MATCH_RATE)
        for row, match in enumerate(found):
            if match and match.name in _KINDS:
                inner = permute(unbound[row], -_nesting_shift(keys[row]))
                found[row] = match._replace(name=_KINDS[match.name](self.vocabulary, inner))
        return list(found)


class Record(Structure):
    """Values by role: `Record.encode(vocabulary, {"country": "Mexico", "currency": "Peso"})`."""

    mark = 0

    def probe(self, role: object) -> Match | None:
        """Return the value bound to `role`, or None if nothing beats chance."""
        return self._read(self.vocabulary.role(role))[0]

    def roles_of(self, value: object) -> list[Match]:
        """Return every role that `value` is bound to."""
        return _matches(self.vocabulary.roles, self.vector ^ self.vocabulary.value(value))

    def decode(self) -> dict[str, Match]:
        """Probe with every known role."""
        roles = self.vocabulary.roles
        found = zip(map(str, roles.names), self._read(roles.vectors), strict=True)
        return dict(sorted((role, match) for role, match in found if match))

    def to_python(self) -> dict[str, Any]:
        return {role: _plain(match.name) for role, match in self.decode().items()}

    def with_field(self, role: object, value: Any) -> Self:
        """Return the record with one field added or replaced."""
        return self.encode(self.vocabulary, self.to_python() | {as_name(role): value})

    @classmethod
    def _members(cls, vocabulary: Vocabulary, content: Any, depth: int) -> list[Hypervectors]:
        if not isinstance(content, Mapping):
            raise ArgumentError(f"a record is made from a dict, not {type(content).__name__}.")
        roles = [as_name(role) for role in content]
        if len(set(roles)) < len(roles):
            raise ArgumentError("two roles are spelled the same. Rename one.")
        vocabulary.add_roles(roles)
        return _bind_each(vocabulary, map(vocabulary.role, roles), content.values(), depth)


class SymbolSet(Structure):
    """Names without order: `SymbolSet.encode(vocabulary, {"red", "green"})`."""

    mark = 1

    def __contains__(self, name: object) -> bool:
        return as_name(name) in self.to_python()

    def decode(self) -> list[Match]:
        """Return the members, in order of name."""
        return _matches(self.vocabulary.values, self.vector)

    def to_python(self) -> set[str]:
        return {match.name for match in self.decode()}

    def with_item(self, name: object) -> Self:
        """Return the set with one more member."""
        return self.encode(self.vocabulary, self.to_python() | {as_name(name)})

    @classmethod
    def _members(cls, vocabulary: Vocabulary, content: Any, depth: int) -> list[Hypervectors]:
        names = sorted(set(map(as_name, _items(content))))
        vocabulary.add_values(names)
        return [vocabulary.value(name) for name in names]


class SymbolSequence(Structure):
    """Values in order: `SymbolSequence.encode(vocabulary, ["to", "be", "or"])`."""

    mark = 2

    def probe(self, place: int) -> Match | None:
        """Return the value at `place`, counted from 0, or None past the end."""
        if whole_number("place", place, 0, 1 << 62) >= self.vocabulary.capacity:
            return None
        return self._read(_places(self.vocabulary, place + 1)[place])[0]

    def decode(self) -> list[Match | None]:
        """Return the values up to the last one found. Only noise can leave a None among them."""
        found = self._read(_places(self.vocabulary, self.vocabulary.capacity))
        while found and found[-1] is None:
            found.pop()
        return found

    def to_python(self) -> list[Any]:
        return [match and _plain(match.name) for match in self.decode()]

    def with_item(self, value: Any) -> Self:
        """Return the sequence with one more value at its end."""
        return self.encode(self.vocabulary, [*self.to_python(), value])

    @classmethod
    def _members(cls, vocabulary: Vocabulary, content: Any, depth: int) -> list[Hypervectors]:
        if isinstance(content, Set):
            raise ArgumentError("a set has no order to make a sequence from. Sort it first.")
        values = _items(content)
        return _bind_each(vocabulary, _places(vocabulary, len(values)), values, depth)


_KINDS: dict[int, type[Structure]] = {k.mark: k for k in (Record, SymbolSet, SymbolSequence)}
_PYTHON_KINDS: dict[Any, type[Structure]] = {
    Mapping: Record,
    Set: SymbolSet,
    list | tuple | np.ndarray: SymbolSequence,
}


def _bind_each(
    vocabulary: Vocabulary, keys: Iterable[Hypervectors], values: Iterable[Any], depth: int
) -> list[Hypervectors]:
    if depth > MAX_DEPTH:
        raise CapacityError(f"structures nest at most {MAX_DEPTH} deep. Does one contain itself?")
    members = []
    for key, value in zip(keys, map(_plain, values), strict=True):
        kind = next((k for types, k in _PYTHON_KINDS.items() if isinstance(value, types)), None)
        if kind is None:
            vocabulary.add_values([as_name(value)])
            members.append(key ^ vocabulary.value(value))
            continue
        members.append(key ^ kind._mark_vector(vocabulary))
        if inner := kind._members(vocabulary, value, depth + 1):
            members.append(key ^ permute(stack(inner), _nesting_shift(key)))
    return members


def _nesting_shift(key: Hypervectors) -> int:
    """XOR commutes, so a shift must tell a.b from b.a. One for each key keeps siblings apart."""
    return 1 + int(key.words[0, 0]) % max(key.dim - 1, 1)


def _places(vocabulary: Vocabulary, count: int) -> Hypervectors:
    return vocabulary.space.random(count, "places")


def _items(content: Any) -> list[Any]:
    if isinstance(content, str | Mapping) or not isinstance(content, Iterable):
        raise ArgumentError(f"give the items as a list, not as {type(content).__name__}.")
    return list(content)


def _matches(memory: ItemMemory, query: Hypervectors) -> list[Match]:
    return sorted(m for m in memory.matches(query, FALSE_MATCH_RATE) if m.name not in _KINDS)


def _plain(value: Any) -> Any:
    return value.to_python() if isinstance(value, Structure) else value
