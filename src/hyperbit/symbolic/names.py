"""How a value becomes the name of a vector."""

import re
import warnings
from collections.abc import Iterable
from numbers import Number
from unicodedata import normalize

from hyperbit.errors import ArgumentError, quoted
from hyperbit.schema.numbers import spell_cell
from hyperbit.schema.table import name_key

_WHOLE_AS_FLOAT = re.compile(r"(0|-?[1-9]\d*)[.,]0", re.ASCII)


def as_name(value: object) -> str:
    """Return text as it is, and a number as it is spelled."""
    if not isinstance(value, str | Number):
        raise ArgumentError(f"a name must be text or a number, not {type(value).__name__}.")
    return str(value)


def cell_name(value: object) -> str:
    """Return a name without what saving a table does to it: padding, loose accents, 3.0 for 3.

    Other numbers keep their spelling, since step 1.10 is not step 1.1.
    """
    name = normalize("NFC", as_name(value).strip())
    return name[:-2] if _WHOLE_AS_FLOAT.fullmatch(name) else name


def loose_name(name: str) -> str:
    """Return what a name keeps however it is typed: in any case or width, or as another numeral."""
    return name_key(spell_cell(normalize("NFKC", name).rstrip("."), set))


def note_look_alikes(names: Iterable[str]) -> None:
    """Warn of two names that may be one, typed in two ways."""
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(loose_name(name), name)) != name:
            warnings.warn(
                f"{quoted(first)} and {quoted(name)} count as two names. "
                "If they are one, spell them alike.",
                stacklevel=2,
            )
            return
