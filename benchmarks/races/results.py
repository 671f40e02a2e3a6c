"""What the races share: checking answers, running commands, and the table of results."""

import subprocess
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from harness import markdown_table

Tables: TypeAlias = Iterator[tuple[str, str]]

HYPERBIT = sys.executable, "-m", "hyperbit"
HEADER = ("work", "against", "its time", "hyperbit", "ratio", "goal", "answers")


class Result(NamedTuple):
    work: str
    peer: str
    theirs: float
    ours: float
    goal: float | None
    """The least that theirs / ours should be."""
    answers: str

    def cells(self) -> tuple[str, ...]:
        ratio = self.theirs / self.ours
        goal = (
            f"{times(self.goal)}, {'met' if ratio >= self.goal else 'missed'}" if self.goal else ""
        )
        both = duration(self.theirs), duration(self.ours)
        return self.work, self.peer, *both, times(ratio), goal, self.answers


def results_table(results: Iterable[Result]) -> str:
    return markdown_table(HEADER, map(Result.cells, results))


def times(ratio: float) -> str:
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def duration(seconds: float) -> str:
    units = ("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9)
    unit, size = next((pair for pair in units if seconds >= 0.9995 * pair[1]), units[-1])
    return f"{seconds / size:.3g} {unit}"


def require(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"The race is void: {what}.")


def command(*words: object) -> str:
    """Run a program, and return what it printed."""
    done = subprocess.run(list(map(str, words)), capture_output=True, encoding="utf-8")
    require(done.returncode == 0, f"{words} failed with {done.stderr}")
    return done.stdout
