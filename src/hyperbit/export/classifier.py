"""A classifier in C: an encoder, the class memory and, for the bundle learner, learning."""

from collections.abc import Sequence

import numpy as np

from hyperbit.arrays import Array
from hyperbit.errors import ExportError
from hyperbit.export.encoders import ENCODERS
from hyperbit.export.plan import Plan, Template
from hyperbit.export.syntax import Constants
from hyperbit.learning.weights import ClassWeights
from hyperbit.models.classifier import Classifier

_ROOM_TO_LEARN = 1 << 14  # examples that a class can take on a device, at least


def describe(model: Classifier, plan: Plan) -> None:
    encoder, weights, labels = model.encoder, model.weights, model.labels
    if encoder.kind not in ENCODERS:
        raise ExportError(f"a classifier with this encoder cannot be exported: {encoder.kind}.")
    plan.kind = f"{encoder.kind} classifier"
    plan.use("classifier")
    plan.sizes |= {"CLASSES": len(labels), "BITS": weights.bits}
    plan.parts |= {
        "includes": f'#include "hyperbit/{ENCODERS[encoder.kind](encoder, plan)}"',
        "encoder_interface": Template(f"{encoder.kind}/interface.h"),
        "encoder": Template(f"{encoder.kind}/encoder.c"),
        "reader": Template(f"{encoder.kind}/reader.c"),
        "example": Template(f"{encoder.kind}/example.c"),
        "learner_interface": "",
    }
    define_classes(weights, labels, plan)
    if model.learner == "bundle":
        _describe_learning(model, plan)


def define_classes(weights: ClassWeights, labels: Sequence[str], plan: Plan) -> None:
    """Add the class memory to a plan, with the room that a query and its scores take."""
    dim = plan.sizes["DIM"] = weights.values.shape[1]
    plan.data.struct(
        "hb_classes",
        "classes",
        dim=dim,
        bits=weights.bits,
        count=len(labels),
        labels=plan.data.names("labels", labels),
        weights=weights.stored,
    )
    plan.code_bytes += 400
    plan.ram_bytes += 4 * (-(-dim // 32) + len(labels))


def _describe_learning(model: Classifier, plan: Plan) -> None:
    sums: Array = np.zeros(0) if model.knowledge.sums is None else model.statistics.sums
    largest = int(np.abs(sums).max(initial=0)) + _ROOM_TO_LEARN
    if largest >= 1 << 31:
        raise ExportError("this model's class sums are too large for a device's 32 bits.")
    sums = sums.astype(np.int16 if largest < 1 << 15 else np.int32)
    stored, kind = Constants(), f"{sums.dtype.name}_t"
    stored.define(f"{kind}* const trained_sums", f"    {stored.array('sums', sums)}")
    plan.sizes["MOST_SUM"] = int(np.iinfo(sums.dtype).max)
    plan.parts |= {
        "sums": stored,
        "sum_type": f"typedef {kind} {plan.name}_sum;",
        "learner_interface": Template("classifier/learner.h"),
    }
    plan.files["src/model.hb.learn.c"] = Template("classifier/learn.c")
    lesson = 4 + sums.itemsize * model.encoder.space.dim + model.weights.stored.shape[1]
    plan.facts |= {"flash_to_learn": stored.bytes + 1200, "ram_for_a_lesson": -(-lesson // 4) * 4}
