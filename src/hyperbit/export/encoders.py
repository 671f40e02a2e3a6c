"""The classifier's encoders in C. Each adds its data to a plan, and names its runtime header."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hyperbit.core.space import Space
from hyperbit.encoders.columns import Columns
from hyperbit.encoders.scales import TOP, Scales
from hyperbit.encoders.series import SeriesEncoder, WindowEncoder
from hyperbit.encoders.table import TableEncoder
from hyperbit.encoders.text import TextEncoder
from hyperbit.export.plan import Plan, Template
from hyperbit.export.syntax import Key, enumerators, wrapped
from hyperbit.limits import MAX_SERIES_STEPS

_NO_PLACE = 0xFFFF
_LETTERS_CODE = 2800  # most of it the table of capitals
_NGRAMS_CODE, _NGRAMS_RAM = 1200, 1640


def describe_text(encoder: TextEncoder, plan: Plan) -> str:
    plan.data.struct("hb_ngrams", "ngrams", **_ngram_fields(encoder.space, encoder.ngram))
    plan.code_bytes += _LETTERS_CODE + _NGRAMS_CODE
    plan.ram_bytes += _NGRAMS_RAM + 128
    return "ngrams.h"


def describe_table(encoder: TableEncoder, plan: Plan) -> str:
    columns, kinds = encoder.columns, encoder.columns.kinds
    categories, texts = len(columns.categories), len(columns.texts)
    _describe_columns(columns, plan)
    define_table(encoder, plan)
    plan.sizes |= {"CATEGORIES": categories, "TEXTS": texts}
    plan.parts |= {
        "kinds": wrapped(kinds.get(name, "left_out").upper() for name in columns.inputs),
        "normal_header": '#include "normal.h"' if categories or texts else "",
    }
    plan.code_bytes += 1000 + _LETTERS_CODE * bool(categories or texts) + _NGRAMS_CODE * bool(texts)
    plan.ram_bytes += 320 + 8 * categories + 20 * texts + _NGRAMS_RAM * bool(texts)
    return "table.h"


def describe_series(encoder: SeriesEncoder, plan: Plan, steps: int | None = None) -> str:
    channels = len(encoder.columns.numbers)
    _describe_columns(encoder.columns, plan)
    plan.data.struct(
        "hb_bank",
        "bank",
        key=Key(encoder.space.family_keys(1, "reservoirs")[0]),
        dim=encoder.space.dim,
        channels=channels,
        most_inputs=encoder.thresholds.shape[1],
        octaves=encoder.octaves,
        values=encoder.mix.values,
        spans=encoder.mix.spans,
        thresholds=encoder.thresholds,
        levels=encoder.levels,
    )
    plan.sizes["MOST_STEPS"] = MAX_SERIES_STEPS
    if steps is None:
        # A model does not keep its series' length, but its delays reach about a quarter of it.
        steps = plan.sizes["EXAMPLE_STEPS"] = plan.facts["steps_in_ram"] = 5 << encoder.octaves
    plan.code_bytes += 1800
    plan.ram_bytes += 480 + 2 * channels * steps
    return "series.h"


def describe_windows(encoder: WindowEncoder, plan: Plan) -> str:
    plan.sizes["WINDOW"] = encoder.window
    plan.parts["series_interface"] = Template("series/interface.h")
    plan.parts["series_encoder"] = Template("series/encoder.c")
    return describe_series(encoder.series, plan, encoder.window)


def define_table(encoder: TableEncoder, plan: Plan) -> None:
    """Add the graph neuron's integer step to a plan."""
    columns, space, knots = encoder.columns, encoder.space, encoder.columns.scales.knots
    ngrams: dict[str, int] = {"seed": Key(space.seed) if columns.categories else 0}
    if columns.texts:
        ngrams = _ngram_fields(Space(-(-space.dim // 32) * 32, space.seed), encoder.ngram)
    plan.data.struct(
        "hb_table",
        "table",
        taps_key=Key(space.family_keys(1, "taps")[0]),
        dim=space.dim,
        tap_count=encoder.tap_count,
        bind=encoder.bind,
        number_count=len(columns.numbers),
        category_count=len(columns.categories),
        text_count=len(columns.texts),
        segments=knots.shape[1] - 1,
        knots=knots[:, 1:-1],
        last_slots=encoder.last_slots,
        ngrams=ngrams,
    )


def range_notes(scales: Scales) -> list[str]:
    """Return the values that each column's lowest and highest reading stand for."""
    ends = zip(scales.low.tolist(), scales.gain.tolist(), strict=True)
    return [f"from {low:.15g} to {low + TOP / gain:.15g}" for low, gain in ends]


def _describe_columns(columns: Columns, plan: Plan) -> None:
    """Add the front step, and each training column's place in the encoder's order."""
    place, scales = {name: index for index, name in enumerate(columns.names)}, columns.scales
    places = [place.get(name, _NO_PLACE) for name in columns.inputs]
    plan.data.array("places", np.array(places, np.uint16))
    plan.front_data.struct("hb_scales", "scales", lows=scales.low, gains=scales.gain)
    notes = dict.fromkeys(columns.inputs, "left out") | columns.kinds
    for name, span in zip(columns.numbers, range_notes(scales), strict=True):
        notes[name] += f" {span}"
    plan.sizes |= {"COLUMNS": len(places), "NUMBERS": len(columns.numbers), "TOP": TOP}
    plan.parts["columns"] = enumerators(f"{plan.name}_column", columns.inputs, [*notes.values()])
    plan.files["src/model.hb.front.c"] = Template("table/front.c")
    plan.ram_bytes += 2 * len(columns.numbers)


def _ngram_fields(space: Space, length: int) -> dict[str, int]:
    tie_key = Key(space.family_keys(1, "tie")[0])
    return {"seed": Key(space.seed), "tie_key": tie_key, "dim": space.dim, "length": length}


ENCODERS: dict[str, Callable[[Any, Plan], str]] = {
    "table": describe_table,
    "text": describe_text,
    "series": describe_series,
    "windows": describe_windows,
}
