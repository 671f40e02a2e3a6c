"""The classifier's encoders in C. Each adds its data to a plan, and names its runtime header."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hyperbit.core.space import Space
from hyperbit.encoders.scales import TOP, Scales
from hyperbit.encoders.table import TableEncoder
from hyperbit.encoders.text import TextEncoder
from hyperbit.export.plan import Plan, Template
from hyperbit.export.syntax import Key, enumerators, wrapped

_NO_PLACE = 0xFFFF
_LETTERS_CODE = 2800  # most of it the table of capitals
_NGRAMS_CODE, _NGRAMS_RAM = 1200, 1560


def describe_text(encoder: TextEncoder, plan: Plan) -> str:
    plan.data.struct("hb_ngrams", "ngrams", **_ngram_fields(encoder.space, encoder.ngram))
    plan.code_bytes += _LETTERS_CODE + _NGRAMS_CODE
    plan.ram_bytes += _NGRAMS_RAM + 128
    return "ngrams.h"


def describe_table(encoder: TableEncoder, plan: Plan) -> str:
    columns, kinds, scales = encoder.columns, encoder.columns.kinds, encoder.columns.scales
    numbers, categories, texts = map(len, (columns.numbers, columns.categories, columns.texts))
    place = {name: index for index, name in enumerate(columns.names)}
    places = [place.get(name, _NO_PLACE) for name in columns.inputs]
    plan.data.array("places", np.array(places, np.uint16))
    define_table(encoder, plan)
    plan.front_data.struct("hb_scales", "scales", lows=scales.low, gains=scales.gain)

    notes = dict.fromkeys(columns.inputs, "left out") | kinds
    for name, span in zip(columns.numbers, range_notes(scales), strict=True):
        notes[name] += f" {span}"
    plan.sizes |= {"COLUMNS": len(places), "NUMBERS": numbers, "CATEGORIES": categories}
    plan.sizes |= {"TEXTS": texts, "TOP": TOP}
    plan.parts |= {
        "columns": enumerators(f"{plan.name}_column", columns.inputs, list(notes.values())),
        "kinds": wrapped(kinds.get(name, "left_out").upper() for name in columns.inputs),
        "normal_header": '#include "normal.h"' if categories or texts else "",
    }
    plan.files["src/model.hb.front.c"] = Template("table/front.c")
    plan.code_bytes += 1000 + _LETTERS_CODE * bool(categories or texts) + _NGRAMS_CODE * bool(texts)
    plan.ram_bytes += 320 + 2 * numbers + 8 * categories + 20 * texts + _NGRAMS_RAM * bool(texts)
    return "table.h"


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


def _ngram_fields(space: Space, length: int) -> dict[str, int]:
    tie_key = Key(space.family_keys(1, "tie")[0])
    return {"seed": Key(space.seed), "tie_key": tie_key, "dim": space.dim, "length": length}


ENCODERS: dict[str, Callable[[Any, Plan], str]] = {"table": describe_table, "text": describe_text}
