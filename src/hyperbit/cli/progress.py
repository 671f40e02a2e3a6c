"""Progress bars, on standard error and only on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from hyperbit.progress import listening


@contextmanager
def progress_bars(*, while_printing: bool = False) -> Iterator[None]:
    """Draw whatever the library reports while the block runs, but never among printed results."""
    if not sys.stderr.isatty() or (while_printing and sys.stdout.isatty()):
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

    label = TextColumn("{task.description} {task.completed:,.0f}", markup=False)
    columns = (BarColumn(), TimeElapsedColumn(), label)
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:
        tasks: dict[str, TaskID] = {}

        def draw(stage: str, done: int, total: int | None) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done, total=total)

        with listening(draw):
            yield
