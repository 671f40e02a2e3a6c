"""Which columns of a table a model reads, and how."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperbit.arrays import Array, Floats, Integers, Words
from hyperbit.core.space import Space
from hyperbit.encoders.scales import Scales
from hyperbit.errors import DataError
from hyperbit.limits import MAX_COLUMNS
from hyperbit.schema.table import Table
from hyperbit.storage.part import Part, require


@dataclass(frozen=True, eq=False)
class Readings:
    """Rows after the front step."""

    numbers: Integers  # int16, (rows, columns)
    keys: Words  # of each category's vector, (rows, columns)
    texts: Array  # strings, (rows, columns)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice | Array) -> "Readings":
        return Readings(self.numbers[rows], self.keys[rows], self.texts[rows])

    def select(self, chosen: Array) -> "Readings":
        """Return the columns whose flags are set, as `Columns.select` does."""
        ends = np.cumsum([self.numbers.shape[1], self.keys.shape[1]])
        numbers, keys, texts = np.split(chosen, ends)
        return Readings(self.numbers[:, numbers], self.keys[:, keys], self.texts[:, texts])


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns in the encoder's order: numbers (dates among them), categories, texts."""

    inputs: tuple[str, ...]  # every training column in its own order, to match rows without names
    numbers: tuple[str, ...]
    categories: tuple[str, ...]
    texts: tuple[str, ...]
    dates: frozenset[str]
    scales: Scales
    left_out: dict[str, str]  # the reason, by name

    @property
    def names(self) -> tuple[str, ...]:
        return self.numbers + self.categories + self.texts

    @property
    def kinds(self) -> dict[str, str]:
        """The kind of each column that is read, in the training table's order."""
        kinds = dict.fromkeys(self.numbers, "number") | dict.fromkeys(self.dates, "date")
        kinds |= dict.fromkeys(self.categories, "category") | dict.fromkeys(self.texts, "text")
        return {name: kinds[name] for name in self.inputs if name in kinds}

    def read(self, table: Table, space: Space) -> Readings:
        """The front step. Columns are found by name, or by position where either has no names."""
        if table.names == self.inputs and self._number_positions is not None:
            values = table.numbers(table.names).take(self._number_positions, axis=1)
        else:
            table = self._with_our_names(table)
            values = numbers_and_dates(table, self.numbers, self.dates)
        keys = np.empty((len(table), len(self.categories)), np.uint64)
        for j, name in enumerate(self.categories):
            cells = table.column(name).categories()
            key_of = {cell: space.key(cell) for cell in set(cells)}
            keys[:, j] = np.fromiter(map(key_of.__getitem__, cells), np.uint64, len(cells))
        texts = np.empty((len(table), len(self.texts)), object)
        for j, name in enumerate(self.texts):
            texts[:, j] = table.column(name).texts()
        return Readings(self.scales.quantize(values), keys, texts)

    def select(self, chosen: Array, reason: str, segments: int | None = None) -> "Columns":
        """Return the columns whose flags are set, leaving the others out for `reason`."""
        dropped = {name for name, keep in zip(self.names, chosen, strict=True) if not keep}
        return dataclasses.replace(
            self,
            numbers=tuple(name for name in self.numbers if name not in dropped),
            categories=tuple(name for name in self.categories if name not in dropped),
            texts=tuple(name for name in self.texts if name not in dropped),
            dates=self.dates - dropped,
            scales=self.scales.select(chosen[: len(self.numbers)], segments),
            left_out=self.left_out | dict.fromkeys(sorted(dropped), reason),
        )

    def to_part(self) -> Part:
        names = {
            key: list(getattr(self, key)) for key in ("inputs", "numbers", "categories", "texts")
        }
        reasons = [self.left_out.get(name, "") for name in self.inputs]
        settings = {**names, "dates": sorted(self.dates), "left_out": reasons}
        return Part(settings, parts={"scales": self.scales.to_part()})

    @classmethod
    def from_part(cls, part: Part) -> Self:
        inputs, numbers, categories, texts = (
            tuple(part.texts(key)) for key in ("inputs", "numbers", "categories", "texts")
        )
        names, dates = numbers + categories + texts, frozenset(part.texts("dates"))
        require(len(set(inputs)) == len(inputs) <= MAX_COLUMNS, "inputs")
        require(0 < len(names) == len(set(names) & set(inputs)) and dates <= set(numbers), "inputs")
        reasons = zip(inputs, part.texts("left_out"), strict=True)
        scales = Scales.from_part(part.part("scales"), len(numbers))
        left_out = {name: reason for name, reason in reasons if reason}
        return cls(inputs, numbers, categories, texts, dates, scales, left_out)

    @functools.cached_property
    def _number_positions(self) -> Array | None:
        """Where each number is among the inputs, if the inputs are all plain numbers."""
        if len(self.numbers) < len(self.inputs) or self.dates:
            return None
        position = {name: index for index, name in enumerate(self.inputs)}
        return np.array([position[name] for name in self.numbers])

    def _with_our_names(self, table: Table) -> Table:
        trained_on_names = any(name != f"x{j}" for j, name in enumerate(self.inputs))
        if table.named and (trained_on_names or table.find(self.names[0])):
            return table
        if len(table.names) != len(self.inputs):
            raise DataError(
                f"{table.source} has {len(table.names)} columns, but the model was trained on "
                f"{len(self.inputs)}. Without names, columns are matched by position."
            )
        return table.renamed(self.inputs)


def numbers_and_dates(table: Table, names: tuple[str, ...], dates: frozenset[str]) -> Floats:
    """Return columns as numbers, with a date as its seconds since 1970."""
    if not dates:
        return table.numbers(names)
    values = np.empty((len(table), len(names)))
    for j, name in enumerate(names):
        column = table.column(name)
        if name in dates:
            values[:, j] = (column.times() - np.datetime64(0, "us")) / np.timedelta64(1, "s")
        else:
            values[:, j] = column.numbers()
    return values
