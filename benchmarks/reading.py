"""How fast tables are read, beside pandas and Polars on one thread, and in how much memory."""

import gzip
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

os.environ["POLARS_MAX_THREADS"] = "1"

import numpy as np
import pandas as pd
import polars as pl

from harness import parse_arguments, print_table, race
from hyperbit.readers.tables import read_batches

ROWS = 500_000
PEAK_MEMORY = """
import sys
from hyperbit.readers.tables import read_batches
for table in read_batches(sys.argv[1]):
    table.numbers(table.names[:-1]), table.column(table.names[-1]).labels()
print(next(line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line))
"""


def read(path: Path) -> None:
    """Type the columns from the first batch, then convert every cell, as training does."""
    numbers = None
    for table in read_batches(path):
        numbers = numbers or [n for n in table.names if table.column(n).kind() == "number"]
        table.numbers(numbers)
        for name in set(table.names) - set(numbers):
            table.column(name).categories()


def random_table(decimals: int | None) -> str:
    chance = np.random.default_rng(0)
    values = chance.normal(0, 10, (ROWS, 10))
    frame = pl.DataFrame(values.round(decimals) if decimals else values)
    return frame.with_columns(label=chance.choice(["alpha", "beta", "gamma"], ROWS)).write_csv()


def repeated(text: str, times: int, path: Path) -> Path:
    header, line_end, rows = text.partition("\n")
    with path.open("w") as file:
        file.writelines([header, line_end, *[rows] * times])
    return path


def main() -> None:
    data = parse_arguments(__doc__).data
    isolet = gzip.decompress((data / "isolet" / "train.csv.gz").read_bytes()).decode()
    bank = (data / "tables" / "bank_marketing.csv").read_text()
    short = random_table(decimals=4)
    tables = {
        "isolet: 6,238 rows, 618 columns": (isolet, 1, ","),
        "500,000 rows of 10 short numbers and a label": (short, 1, ","),
        "the same with 17 digits": (random_table(decimals=None), 1, ","),
        "bank marketing 40 times: numbers and quoted words": (bank, 40, ";"),
    }
    with tempfile.TemporaryDirectory() as folder:
        path, rows = Path(folder) / "table.csv", []
        for name, (text, times, separator) in tables.items():
            megabytes = repeated(text, times, path).stat().st_size / 1e6
            readers = {
                "hyperbit": partial(read, path),
                "pandas": partial(pd.read_csv, path, sep=separator),
                "Polars": partial(pl.read_csv, path, separator=separator),
            }
            seconds = race(readers, rounds=3).values()
            rows.append([name, f"{megabytes:.0f}", *(f"{each:.2f} s" for each in seconds)])
        print_table(["table", "MB", *readers], rows)

        rows = []
        for times in (1, 10):
            command = [sys.executable, "-c", PEAK_MEMORY, repeated(short, times, path)]
            kilobytes = int(subprocess.run(command, capture_output=True, check=True).stdout)
            rows.append([f"{times * ROWS:,}", f"{kilobytes / 1000:.0f} MB"])
        print_table(["rows", "peak memory of the process"], rows)


if __name__ == "__main__":
    main()
