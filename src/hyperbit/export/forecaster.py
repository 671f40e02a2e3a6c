"""A forecaster in C: the streaming step of each series, from where its data ended."""

from typing import Any

import numpy as np

from hyperbit.export.plan import Plan
from hyperbit.export.syntax import braced, enumerators, remark, wrapped
from hyperbit.models.forecaster import Forecaster
from hyperbit.models.forecaster.predictor import Predictor
from hyperbit.models.forecaster.scale import Scale
from hyperbit.models.forecaster.stepper import MOST_TABLES


def describe(model: Forecaster, plan: Plan) -> None:
    source, predictors = model.source, list(model.predictors.values())
    encoders = [predictor.stepper.encoder for predictor in predictors]
    cells = [source.channels(name) for name in source.columns]
    steppers = [_stepper(plan, f"series{s}_", p) for s, p in enumerate(predictors)]
    scales = [_scales(plan, f"series{s}_", p) for s, p in enumerate(predictors)]
    plan.data.define("hb_stepper steppers[]", "\n".join(f"    {one}," for one in steppers))
    plan.front_data.define("hb_series_scales scales[]", "\n".join(f"    {s}," for s in scales))

    notes = [
        "its row holds" + "".join(map(_scale_note, (source.names[c] for c in own), p.scales))
        for own, p in zip(cells, predictors, strict=True)
    ]
    values = max(encoder.lags * encoder.channels for encoder in encoders)
    neurons, channels = max(encoder.neurons for encoder in encoders), max(map(len, cells))
    horizon = min(predictor.stepper.horizon for predictor in predictors)
    plan.use("forecaster", front=True)
    plan.sizes |= {"SERIES": len(predictors), "COLUMNS": len(source.names), "HORIZON": horizon}
    plan.sizes |= {"MOST_CHANNELS": channels, "MOST_VALUES": values, "MOST_NEURONS": neurons}
    plan.parts |= {
        "series": enumerators(f"{plan.name}_series", source.columns, notes),
        "cells": wrapped(f"{{{', '.join(map(str, own))}}}" for own in cells),
    }
    plan.code_bytes = 2400 + 100 * len(predictors)
    plan.ram_bytes = 560 + 2 * (4 * values + neurons) + 8 * channels + 4 * horizon
    plan.facts["left_out"] = "intervals and dates; a device counts steps"


def _stepper(plan: Plan, prefix: str, predictor: Predictor) -> str:
    stepper, state, encoder = predictor.stepper, predictor.state, predictor.stepper.encoder
    tables = [*encoder.seasons, *[np.empty(0)] * MOST_TABLES][:MOST_TABLES]
    seasons = [
        f"{{{len(table)}, {plan.data.array(f'{prefix}season{n}', table.astype(np.int32))}}}"
        for n, table in enumerate(tables)
    ]
    levels = encoder.reservoir.channels if encoder.taps else ()
    fields: dict[str, Any] = {
        "lags": encoder.lags,
        "channels": encoder.channels,
        "dim": encoder.neurons,
        "tap_count": len(encoder.taps),
        "horizon": stepper.horizon,
        "clip": encoder.clip,
        "taps": np.array(encoder.taps, np.int32),
        "tap_families": np.array([encoder.space.family_key(c.name) for c in levels], np.uint64),
        "seasons": f"{{{', '.join(seasons)}}}",
        **vars(stepper.readout),
        **stepper.bounds._asdict(),
        "phases": f"{{{', '.join(str(state.steps % max(len(t), 1)) for t in tables)}}}",
        "window": state.window.T.astype(np.int32),
        "neurons": state.neurons,
    }
    return braced(plan.data.fields(prefix, **fields))


def _scales(plan: Plan, prefix: str, predictor: Predictor) -> str:
    scales = predictor.scales
    fields = plan.front_data.fields(
        prefix,
        channels=len(scales),
        stops_at_zero=predictor.never_negative and predictor.rests_at_zero,
        centres=np.array([scale.centre for scale in scales], np.float64),
        units=np.array([scale.unit for scale in scales], np.float64),
        logarithmic=np.array([scale.logarithmic for scale in scales], np.uint8),
    )
    return braced(fields)


def _scale_note(name: str, scale: Scale) -> str:
    value = f"the natural logarithm of {remark(name)}" if scale.logarithmic else remark(name)
    return f"\n  //   {value}, with centre {scale.centre!r} and unit {scale.unit!r}"
