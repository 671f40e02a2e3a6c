"""The item memories against which structures are cleaned up."""

from collections.abc import Sequence

from hyperbit.core import theory
from hyperbit.core.hypervectors import Hypervectors, stack
from hyperbit.core.memory import ItemMemory, Name
from hyperbit.core.space import Space
from hyperbit.errors import LimitError
from hyperbit.symbolic.names import as_name

MAX_NAMES = 1_000_000
FALSE_MATCH_RATE = 1e-9
"""For each clean-up. Decoding a structure takes one for every role."""
# Sizing for the largest vocabulary keeps a structure readable whatever names come after it.
_MOST_STRANGERS = round(MAX_NAMES * theory.FALSE_MATCH_RATE / FALSE_MATCH_RATE)


class Vocabulary:
    """The names of all roles and values so far. It does not know which go together."""

    def __init__(self, space: Space | None = None) -> None:
        self.space = Space() if space is None else space
        self.roles = ItemMemory(self.space)
        self.values = ItemMemory(self.space)
        self.capacity = theory.capacity(self.space.dim, _MOST_STRANGERS)
        """The most members that one structure may have."""

    @staticmethod
    def dim_for(members: int) -> int:
        """Return the least dimension whose `capacity` is `members`."""
        return theory.required_dim(members, _MOST_STRANGERS)

    def role(self, name: object) -> Hypervectors:
        """Return a role's vector, which is unrelated to that of a value with the same name."""
        name = as_name(name)
        return self.roles[name] if name in self.roles else self.space.random(1, f"role {name}")[0]

    def value(self, name: object) -> Hypervectors:
        """Return a value's vector, `space[name]`."""
        name = as_name(name)
        return self.values[name] if name in self.values else self.space[name]

    def add_roles(self, names: Sequence[str]) -> None:
        if new := _missing(self.roles, names):
            self.roles.add(new, stack(map(self.role, new)))

    def add_values(self, names: Sequence[str]) -> None:
        if new := _missing(self.values, names):
            self.values.add(new)


def _missing(memory: ItemMemory, names: Sequence[str]) -> list[Name]:
    new: list[Name] = [name for name in dict.fromkeys(names) if name not in memory]
    if len(memory) + len(new) > MAX_NAMES:
        raise LimitError(f"a vocabulary holds at most {MAX_NAMES:,} names. Start another.")
    return new
