"""What a whole file shows of how it is written, so that every batch of it is read alike."""

from collections.abc import Callable, Iterable

from hyperbit.schema.dates import day_first_shown
from hyperbit.schema.numbers import mark_shown


class Habits:
    """Settles 1,234 and 03/04. It looks only when asked, and only as far as the first sign."""

    def __init__(
        self, names: tuple[str, ...] = (), blocks: Callable[[], Iterable[list[str]]] = tuple
    ) -> None:
        """`blocks()` goes through the file from its start, giving cells row after row."""
        self._names = names
        self._blocks = blocks
        self._mark: str | None = None
        self._day_first: dict[str, bool | None] = {}

    def decimal_mark(self) -> str:
        """Return "." or ",", or "" if the file shows neither or both."""
        if self._mark is None:
            marks = next(filter(None, map(_marks_in, self._blocks())), set())
            self._mark = marks.pop() if len(marks) == 1 else ""
        return self._mark

    def day_first(self, name: str) -> bool | None:
        """Tell whether a column's dates put the day before the month; None if none shows it."""
        if name not in self._day_first and name in self._names:
            column = slice(self._names.index(name), None, len(self._names))
            shown = (day_first_shown(map(str.strip, cells[column])) for cells in self._blocks())
            self._day_first[name] = next((order for order in shown if order is not None), None)
        return self._day_first.get(name)


def _marks_in(cells: list[str]) -> set[str]:
    """Return the marks shown by the first telling number with a point, and with a comma."""
    shown = ((mark_shown(cell) for cell in cells if sign in cell) for sign in ".,")
    return {next(filter(None, marks), "") for marks in shown} - {""}
