"""The stored models, and how each is asked. NAME.out holds the answers of NAME.hb.

These files are the format's lasting test: never rewrite one. A new format gets a new folder.
"""

from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parent / "format1"


class Case(NamedTuple):
    command: str
    data: str

    def arguments(self, model):
        names = {"MODEL": model, "DATA": FOLDER / self.data}
        return [str(names.get(word, word)) for word in self.command.split()]


PREDICT = "predict MODEL DATA --scores"
CASES = {
    "table": Case(f"{PREDICT} --unknown --explain", "table.csv"),
    "ridge": Case(PREDICT, "table.csv"),
    "text": Case(PREDICT, "text.csv"),
    "series": Case(PREDICT, "series.ts"),
    "windows": Case(PREDICT, "windows.csv"),
    "chaos": Case("forecast MODEL --horizon 5", "chaos.csv"),
    "sales": Case("forecast MODEL --horizon 10", "sales.csv"),
    "plant": Case("faults check MODEL DATA", "plant.csv"),
    "orders": Case("automaton show MODEL --json", "orders.csv"),
}
