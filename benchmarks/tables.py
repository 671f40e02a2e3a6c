"""The public tables, split into training and test rows."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

# Those with no standard split: the file, the target, and columns that give the target away.
_UNSPLIT = {
    "vehicles": ("vehicles/radio_fingerprints.csv", "label", []),
    "cardiotocography": ("cardiotocography/data.csv", "NSP", ["CLASS"]),
    "penguins": ("tables/penguins.csv", "species", []),
    "titanic": ("tables/titanic.csv", "survived", []),
    "bank_marketing": ("tables/bank_marketing.csv", "y", []),
}
TABLES = ("isolet", "letter", "pendigits", *_UNSPLIT)


class Split(NamedTuple):
    X: pd.DataFrame
    y: np.ndarray
    X_test: pd.DataFrame
    y_test: np.ndarray


def load_table(data: Path, name: str) -> Split:
    if name in _UNSPLIT:
        file, target, leaks = _UNSPLIT[name]
        table = pd.read_csv(data / file, sep=None, engine="python").drop(columns=leaks)
        parts = table[table.index % 4 != 3], table[table.index % 4 == 3]
    else:
        target = "label"
        parts = [
            pd.read_csv(next((data / name).glob(f"{part}.csv*"))) for part in ("train", "test")
        ]
    return Split(*(x for t in parts for x in (t.drop(columns=target), t[target].to_numpy())))
