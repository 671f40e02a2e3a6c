"""Numbers as people write them: decimal commas, thousands, units and the words for "missing"."""

import math
import re
from collections.abc import Callable, Iterable

DecimalMark = Callable[[], str]
"""Returns a file's decimal mark, or "" if nothing shows it. Finding it may take a pass."""

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "<na>", "#n/a", "#na", "nan", "-nan", "nat", "null", "(null)"}
    | {"none", "nil", "missing", "\\n", "?", ".", "-", "--", "---", "–", "—", "−"}
)
TRUTH = {"true": 1.0, "false": 0.0}

_SIGNS = str.maketrans("−–\u00a0\u202f\u2009’", "--   '")
_PLAIN = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity)", re.I | re.A)
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(?:e[+-]?\d+)?", re.I | re.A)
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,.' ])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?", re.A)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.A)
_UNIT = re.compile(r"([+-]?)[$€£¥₹] ?(.+)|(.+?) ?[$€£¥₹%]")
_WHOLE = re.compile(r"([+-]?\d+)(?:\.0*)?", re.A)
_CODE = re.compile(r"0\d.*|\d+[eE]\d+|.*[a-zA-Z]")


class AmbiguousNumberError(ValueError):
    """The comma in 1,234 may be the decimal mark or may group thousands."""


def unknown_mark() -> str:
    return ""


def parse_number(cell: str, mark: DecimalMark) -> float | None:
    """Return the number in a stripped cell, NaN if it says "missing", or None for a word."""
    if cell.lower() in MISSING:
        return math.nan
    plain = _plain_form(_without_unit(cell), mark)
    return None if plain is None else float(plain)


def is_number(cell: str) -> bool:
    return _plain_form(_without_unit(cell), lambda: ".") is not None


def spell_float(value: float) -> str:
    return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(value)


def spell_cell(cell: str, mark: DecimalMark) -> str:
    """Return a number's one spelling. Words, and codes such as 007 or 12E3, stay as they are."""
    try:
        plain = None if _CODE.fullmatch(cell) else _plain_form(cell, mark)
    except AmbiguousNumberError:
        return cell
    if plain is None:
        return cell
    if whole := _WHOLE.fullmatch(plain):  # digit for digit: a float would round a long ID
        digits = whole[1].lstrip("+")
        return "0" if digits == "-0" else digits
    return spell_float(float(plain)) if math.isfinite(float(plain)) else cell


def marks_shown(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks of the numbers among `cells` that can be read only one way."""
    marks = set()
    for cell in set(cells):
        if "." not in cell and "," not in cell:
            continue
        cell = _without_unit(cell.strip()).translate(_SIGNS)
        if _AMBIGUOUS.fullmatch(cell):
            continue
        if grouped := _GROUPED.fullmatch(cell):
            marks.add(grouped[3] or {",": ".", ".": ","}[grouped[2]])
        elif _PLAIN.fullmatch(cell):
            marks.add(".")
        elif _DECIMAL_COMMA.fullmatch(cell):
            marks.add(",")
    return marks


def _without_unit(cell: str) -> str:
    unit = _UNIT.fullmatch(cell.translate(_SIGNS))
    return (unit[3] or unit[1] + unit[2]) if unit else cell


def _plain_form(cell: str, mark: DecimalMark) -> str | None:
    """Return the number as `float` takes it, or None for a word."""
    cell = cell.translate(_SIGNS)
    if ambiguous := _AMBIGUOUS.fullmatch(cell):
        if ambiguous[1] == "," and not mark():
            raise AmbiguousNumberError(cell)
        return cell.replace(ambiguous[1], "." if ambiguous[1] == (mark() or ".") else "")
    if _PLAIN.fullmatch(cell):
        return cell
    if _DECIMAL_COMMA.fullmatch(cell):
        return cell.replace(",", ".")
    if grouped := _GROUPED.fullmatch(cell):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[4] or ''}"
    return None
