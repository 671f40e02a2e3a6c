"""Short commands, beside the time that Python needs to import NumPy."""

import sys
import tempfile
from pathlib import Path

from harness import markdown_table, race
from races.results import HYPERBIT, Tables, command, duration, require, times

PENGUINS = Path(__file__).parents[2] / "examples" / "penguins"


def run(_: Path) -> Tables:
    with tempfile.TemporaryDirectory() as folder:
        model, rows = Path(folder, "penguins.hb"), PENGUINS / "test.csv"
        command(*HYPERBIT, "train", PENGUINS / "train.csv", "--target", "species", "-o", model)
        commands = {
            'python -c "import numpy"': lambda: command(sys.executable, "-c", "import numpy"),
            "hyperbit --help": lambda: command(*HYPERBIT, "--help"),
            "hyperbit predict": lambda: command(*HYPERBIT, "predict", model, rows),
        }
        lines = commands["hyperbit predict"]().splitlines()
        require(len(lines) == len(rows.read_text().splitlines()), "predict left out rows")
        best = race(commands, rounds=10)
    (name, numpy), *ours = best.items()
    table = [[f"`{name}`", duration(numpy), "", ""]]
    for (name, time), most in zip(ours, (3, 5), strict=True):
        goal = f"at most {times(most)}, {'met' if time <= most * numpy else 'missed'}"
        table.append([f"`{name}`", duration(time), times(time / numpy), goal])
    yield "startup", markdown_table(["command", "time", "as long", "goal"], table)
