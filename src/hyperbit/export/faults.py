"""A fault monitor in C: the detector and, if it knows faults, the namer."""

import numpy as np

from hyperbit.encoders.scales import TOP
from hyperbit.export.classifier import define_classes
from hyperbit.export.encoders import define_table, range_notes
from hyperbit.export.plan import Plan
from hyperbit.export.syntax import Constants, enumerators
from hyperbit.models.faults import FaultMonitor
from hyperbit.models.faults.namer import Namer, Usual


def describe(model: FaultMonitor, plan: Plan) -> None:
    plant = model.plant
    sensors, detector, count = plant.sensors, plant.detector, len(plant.sensors.names)
    triangle = detector.whitener.precision[np.tril_indices(count)]
    plan.data.struct(
        "hb_detector",
        "detector",
        sensors=count,
        window=detector.window,
        expected=detector.expected,
        limit=detector.limit,
        precision=triangle,
        drift_limits=detector.drift_limits,
        telltales=detector.telltales.astype(np.uint8),
    )
    plan.front_data.array("most_held", sensors.most_held)
    plan.front_data.struct(
        "hb_scales", "scales", lows=sensors.scales.low, gains=sensors.scales.gain
    )
    host = Constants()
    host.array("columns", np.array(list(map(sensors.inputs.index, sensors.names)), np.uint16))
    host.names("names", sensors.names)

    held = (f"frozen after {n} rows" if n else "never frozen" for n in sensors.most_held.tolist())
    notes = [
        f"{span}, {when}" for span, when in zip(range_notes(sensors.scales), held, strict=True)
    ]
    plan.use("faults", front=True)
    plan.sizes |= {"SENSORS": count, "COLUMNS": len(sensors.inputs), "FAULTS": len(plant.faults)}
    plan.sizes |= {"WINDOW": detector.window, "LIMIT": detector.limit, "TOP": TOP}
    plan.parts |= {
        "sensors": enumerators(f"{plan.name}_sensor", sensors.names, notes),
        "host_data": host,
        "includes": '#include "hyperbit/namer.h"' if plant.namer else "",
    }
    plan.code_bytes = 3000
    plan.ram_bytes = 480 + triangle.nbytes + 39 * count
    if plant.namer:
        _describe_namer(plant.namer, plant.usual, plan)
        plan.ram_bytes += (2 * detector.window + 16) * count


def _describe_namer(namer: Namer, usual: Usual, plan: Plan) -> None:
    define_table(namer.encoder, plan)
    define_classes(namer.weights, namer.faults, plan)
    plan.data.struct(
        "hb_namer",
        "namer",
        pattern_count=namer.patterns.shape[1],
        noise=usual.noise,
        usual=usual.values,
        patterns=namer.patterns,
        tolerances=namer.tolerances,
        floors=namer.floors,
        steadiness=namer.steadiness,
    )
    plan.code_bytes += 1900
