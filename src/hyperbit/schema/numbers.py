"""Numbers as people write them: decimal commas, thousands, units and the words for "missing"."""

import math
import re
from collections.abc import Callable, Iterable

DecimalMarks = Callable[[], set[str]]
"""Returns the decimal marks that other numbers show. Finding them may take a pass over a file."""

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "<na>", "#n/a", "#na", "nan", "-nan", "nat", "null", "(null)"}
    | {"none", "nil", "missing", "\\n", "?", ".", "-", "--", "---", "–", "—", "−"}
)
TRUTH = {"true": 1.0, "false": 0.0}

_SIGNS = str.maketrans("−–－．０１２３４５６７８９\u00a0\u202f\u2009’", "---.0123456789   '")
_PLAIN = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf|infinity)", re.I | re.A)
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(?:e[+-]?\d+)?", re.I | re.A)
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,.' ])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?", re.A)
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}", re.A)
_CURRENCY = "$€£¥₹ "
_FEW_WORDS = 3
_LONGEST = 400  # a float written out in full
_WHOLE = re.compile(r"([+-]?\d+)(?:\.0*)?", re.A)
_CODE = re.compile(r"0\d.*|\d+[eE]\d+|\d+(?: \d+)+|\d+(?:\.\d+){2,}")  # and phones, addresses


class AmbiguousNumberError(ValueError):
    """The mark in 1,234 or 1.234 may be the decimal mark or may group thousands."""


def parse_number(cell: str, marks: DecimalMarks) -> float | None:
    """Return the number in a stripped cell, NaN if it says "missing", or None for a word."""
    if cell.lower() in MISSING:
        return math.nan
    plain = _plain_form(_undecorated(cell), marks)
    if plain is not None and cell.endswith("%"):
        # Moving the point gives the very float that 0.057 does; 5.7 / 100 is one bit off.
        return float(plain) / 100 if re.search("[a-zA-Z]", plain) else float(f"{plain}e-2")
    return None if plain is None else float(plain)


def is_number(cell: str) -> bool:
    return _plain_form(_undecorated(cell), lambda: {"."}) is not None


def spell_cell(cell: str, marks: DecimalMarks) -> str:
    """Return a number's one spelling. Words, and codes such as 007 or 12E3, stay as they are."""
    if cell[:1].isalpha() or (cell.isascii() and cell.isdigit()) or _CODE.fullmatch(cell):
        return cell
    try:
        plain = _plain_form(cell if cell.isascii() else cell.translate(_SIGNS), marks)
    except AmbiguousNumberError:
        return cell
    if plain is None:
        return cell
    if whole := _WHOLE.fullmatch(plain):  # digit for digit: a float would round a long ID
        digits = whole[1].lstrip("+")
        return "0" if digits == "-0" else digits
    value = float(plain)
    if not math.isfinite(value):
        return cell
    return str(int(value)) if value.is_integer() and abs(value) < 1e22 else repr(value)


def is_ambiguous(cell: str) -> bool:
    return _AMBIGUOUS.fullmatch(cell) is not None


def marks_shown(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks of the numbers that can be read only one way.

    A column of mostly other things shows none: its "1,2" may be a list, and its "1.2" a version.
    """
    shown, words, numbers = set(), 0, 0
    for cell in map(str.strip, cells):
        if is_number(cell):
            numbers += 1
            shown.add(_mark_shown(_undecorated(cell)))
        elif cell.lower() not in MISSING and (words := words + 1) > _FEW_WORDS:
            return set()
    return shown - {""} if numbers > words else set()


def _mark_shown(cell: str) -> str:
    if is_ambiguous(cell):
        return ""
    if grouped := _GROUPED.fullmatch(cell):
        # Four parts with points may be a network address.
        return grouped[3] or ("." if "," in cell else "," if cell.count(".") == 2 else "")
    if "." in cell and _PLAIN.fullmatch(cell):
        return "."
    return "," if _DECIMAL_COMMA.fullmatch(cell) else ""


def _undecorated(cell: str) -> str:
    """Return a cell without a currency or percent sign, and with (5) or 5- as -5."""
    cell = cell.removesuffix("%") if cell.isascii() else cell.translate(_SIGNS).removesuffix("%")
    cell = cell.strip(_CURRENCY)
    if cell.startswith("(") and cell.endswith(")"):
        return "-" + cell[1:-1].strip(_CURRENCY)
    if cell.startswith("-") != cell.endswith("-"):
        return "-" + cell.removeprefix("-").removesuffix("-").strip(_CURRENCY)
    return cell


def _plain_form(cell: str, marks: DecimalMarks) -> str | None:
    """Return the number as `float` takes it, or None for a word."""
    if len(cell) > _LONGEST:
        return None
    if ambiguous := _AMBIGUOUS.fullmatch(cell):
        mark, shown = ambiguous[1], marks()
        if len(shown) > 1 or (mark == "," and not shown):
            raise AmbiguousNumberError(
                f"is ambiguous: its {'comma' if mark == ',' else 'point'} may be a decimal mark or "
                "may group thousands, and the other numbers do not show which. "
                f"Write {cell.replace(mark, '.')}{'0' * bool(shown)} or {cell.replace(mark, '')}."
            )
        return cell.replace(mark, "." if shown <= {mark} else "")
    if _PLAIN.fullmatch(cell):
        return cell
    if _DECIMAL_COMMA.fullmatch(cell):
        return cell.replace(",", ".")
    if grouped := _GROUPED.fullmatch(cell):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[4] or ''}"
    return None
