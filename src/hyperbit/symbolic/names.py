"""How a value becomes the name of a vector."""

import re
from numbers import Number
from unicodedata import normalize

from hyperbit.errors import ArgumentError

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
