"""Telling numbers, dates, categories and free text apart."""

from collections import Counter
from collections.abc import Callable
from typing import Literal

from hyperbit.schema.dates import parse_time
from hyperbit.schema.numbers import MISSING, is_number

Kind = Literal["number", "category", "text", "date"]


def infer_kind(texts: list[str]) -> Kind:
    """Return what most of the cells are. The caller finds any strays by converting them."""
    counts = Counter(texts)
    present = {cell: count for cell, count in counts.items() if cell.lower() not in MISSING}
    if not present or _nearly_all(present, is_number):
        return "number"
    if _nearly_all(present, lambda cell: parse_time(cell) is not None):
        return "date"
    words = sum(len(cell.split()) for cell in present)
    is_free = words >= 3 * len(present) and 2 * len(present) > sum(present.values())
    return "text" if is_free else "category"


def _nearly_all(counts: dict[str, int], test: Callable[[str], bool]) -> bool:
    total = sum(counts.values())
    strays = sum(count for cell, count in counts.items() if not test(cell))
    return 2 * strays < total and strays <= max(2, total // 20)
