"""The kinds of example that a classifier takes, and the encoders worth trying on each."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from hyperbit.arrays import Array
from hyperbit.core.space import Space
from hyperbit.encoders.base import Encoder
from hyperbit.encoders.series.encoder import MIXES, USUAL_MIX, SeriesEncoder, WindowEncoder
from hyperbit.encoders.survey import survey
from hyperbit.encoders.table import MOST_TAPS, TableEncoder, share_slots
from hyperbit.encoders.text import TextEncoder
from hyperbit.errors import DataError, listed
from hyperbit.models.classifier.settings import Settings
from hyperbit.schema.series import Series, as_series, join_series, looks_like_series
from hyperbit.schema.table import Table, as_table

Examples: TypeAlias = Table | Series[Table] | Array
"""A table, series, or an array of texts."""

_BINDINGS = (2, 3, 5, 7, 9)
_NGRAMS = (1, 2, 3, 4, 5, 6, 8)
_USUAL_NGRAM = 3
_LETTERS_A_CELL = 8


@dataclass(frozen=True)
class Ladder:
    """Encoders that take the same readings, from the smoothest to the sharpest."""

    rungs: Sequence[Encoder]
    starts: Sequence[int] = (0,)
    """Where a search begins. The first is also the choice when there are too few rows to tell."""


@dataclass(frozen=True)
class InputKind:
    encoder: type[Encoder]
    convert: Callable[[Any], Examples]
    ladder: Callable[[Any, Space, Settings], Ladder]


def kind_of(X: Any) -> str:
    """Tell series, and a flat sequence of strings, from a table."""
    if looks_like_series(X):
        return "series"
    if isinstance(X, Table | Mapping) or len(getattr(X, "shape", ())) > 1:
        return "table"
    is_flat = isinstance(X, Iterable) and not isinstance(X, str)
    return "text" if is_flat and any(isinstance(example, str) for example in X) else "table"


def take(examples: Examples, rows: slice | Array) -> Examples:
    return examples.take(rows) if isinstance(examples, Table) else examples[rows]


def concatenate(batches: Sequence[Any]) -> Examples:
    if isinstance(batches[0], Series):
        return join_series(batches)
    return Table.concat(batches) if isinstance(batches[0], Table) else np.concatenate(batches)


def cells_each(examples: Examples) -> int:
    """Return about how many cells' worth of memory an example takes."""
    if isinstance(examples, Table):
        return max(len(examples.names), 1)
    if isinstance(examples, Series):
        return int(examples.lengths.mean()) * max(len(examples.steps.names), 1)
    sizes = (len(e) // _LETTERS_A_CELL if isinstance(e, str) else 1 for e in examples)
    return sum(sizes) // len(examples) + 1


def _as_texts(X: Any) -> Array:
    if isinstance(X, Table | Mapping) or len(getattr(X, "shape", ())) > 1:
        table = as_table(X)
        name = table.names[0] if len(table.names) == 1 else table.find("text")
        if name is None:
            raise DataError(
                f'this model reads text, so {table.source} needs a column "text". '
                f"It has: {listed(table.names)}."
            )
        X = table.column(name).texts()
    if not isinstance(X, Iterable):
        raise DataError(f"this model reads a list of strings, not {type(X).__name__}.")
    return np.fromiter([X] if isinstance(X, str) else X, object)


def _as_rows_or_windows(X: Any) -> Examples:
    """A list of 1-D arrays is rows here, since windows have two axes."""
    if looks_like_series(X) and (isinstance(X, Series) or np.ndim(next(iter(X), 0)) == 2):
        return as_series(X)
    return as_table(X)


def _table_ladder(table: Table, space: Space, settings: Settings) -> Ladder:
    columns, ngram = survey(table), settings.ngram
    count = len(columns.names)
    slots = share_slots(np.ones(count))
    kinds = [(min(count, MOST_TAPS) | 1, False), *((taps, True) for taps in _BINDINGS)]
    rungs = [TableEncoder(space, columns, slots, *kind, ngram or _USUAL_NGRAM) for kind in kinds]
    return Ladder(rungs, (0, 2))


def _text_ladder(_: Array, space: Space, settings: Settings) -> Ladder:
    if settings.ngram is not None:
        return Ladder([TextEncoder(space, settings.ngram)])
    return Ladder([TextEncoder(space, n) for n in _NGRAMS], (_NGRAMS.index(_USUAL_NGRAM), 0))


def _series_ladder(series: Series[Table], space: Space, _: Settings) -> Ladder:
    steps, channels = int(series.lengths.max()), len(series.steps.names)
    if channels > 2 * steps and not series.steps.named:
        warnings.warn(
            f"these series have {channels:,} channels and only {steps:,} steps. If they are "
            "(channels, steps), as in aeon and sktime, swap the axes.",
            stacklevel=1,
        )
    return Ladder(SeriesEncoder.fit_each(series, space, MIXES), (MIXES.index(USUAL_MIX),))


def _windows_ladder(windows: Series[Table], space: Space, settings: Settings) -> Ladder:
    assert settings.window is not None
    each = SeriesEncoder.fit_each(windows, space, MIXES, may_have_clocks=True)
    return Ladder([WindowEncoder(one, settings.window) for one in each], (MIXES.index(USUAL_MIX),))


KINDS = {
    "table": InputKind(TableEncoder, as_table, _table_ladder),
    "text": InputKind(TextEncoder, _as_texts, _text_ladder),
    "series": InputKind(SeriesEncoder, as_series, _series_ladder),
    "windows": InputKind(WindowEncoder, _as_rows_or_windows, _windows_ladder),
}
