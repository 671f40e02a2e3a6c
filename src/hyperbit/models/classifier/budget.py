"""The best model that fits in so many bytes of a device."""

import bisect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hyperbit.encoders.base import Encoder
from hyperbit.encoders.table import TableEncoder, share_slots
from hyperbit.encoders.text import string_bytes
from hyperbit.errors import ArgumentError
from hyperbit.models.classifier.classes import Classes
from hyperbit.models.classifier.importance import column_weights
from hyperbit.models.classifier.settings import Settings
from hyperbit.models.classifier.trials import Fit, Trial, Validation

_FEWEST_BITS = 32
_COARSE_SEGMENTS = 2
_COLUMNS_KEPT_EACH_STEP = 0.6


def device_bytes(encoder: Encoder, classes: Classes, bits: int) -> int:
    """Return the constant data of a model: its encoder, weights, and labels as C strings."""
    labels = string_bytes(classes.labels)
    return encoder.device_bytes + len(classes) * -(-encoder.space.dim * bits // 8) + labels


def fit_budget(
    encoder: Encoder,
    validation: Validation,
    settings: Settings,
    classes: Classes,
    fit_for: Callable[[int], Fit],
) -> tuple[Encoder, int, float | None]:
    """Return the encoder, the weights' bits and the sharpness that do best within `max_bytes`.

    The bytes go to weights or to the encoder, so fewer or coarser columns buy more dimensions.
    """
    assert settings.max_bytes is not None
    most = settings.max_bytes
    fewest = settings.dim or _FEWEST_BITS
    is_roomy = device_bytes(encoder, classes, 8) <= most
    options: list[tuple[Encoder, Any, int]] = []
    sizes = []
    for variant, readings in _variants(encoder, validation, most):
        for bits in [settings.bits] if settings.bits else [8] if is_roomy else [1, 8]:
            sizes.append(device_bytes(variant.resized(fewest), classes, bits))
            if sizes[-1] <= most:
                options.append((_largest(variant, classes, bits, most, fewest), readings, bits))
    if not options:
        raise ArgumentError(
            f"no model of this data fits in {most:,} bytes. With these settings the "
            f"smallest takes {min(sizes):,}."
        )
    if not validation.is_usable:
        chosen, _, bits = options[0]
        return chosen, bits, None
    trials: list[Trial] = [
        validation.trial(sized, fit_for(bits), readings) for sized, readings, bits in options
    ]
    best = int(np.argmin([trial.losses.mean() for trial in trials]))
    return options[best][0], options[best][2], trials[best].sharpness


def _variants(encoder: Encoder, validation: Validation, room: int) -> list[tuple[Encoder, Any]]:
    """Return the encoder and, if it takes much of the room, cheaper ones, with their readings."""
    variants = [(encoder, validation.readings)]
    if not isinstance(encoder, TableEncoder) or 8 * encoder.device_bytes <= room:
        return variants
    shares = column_weights(encoder, validation, np.arange(len(validation.labels)))
    ranks = (-shares).argsort(kind="stable").argsort()
    count = len(shares)
    while count and 8 * variants[-1][0].device_bytes > room:
        kept = ranks < count
        columns = encoder.columns.select(kept, "to fit max_bytes", _COARSE_SEGMENTS)
        taps = encoder.tap_count if encoder.bind else min(encoder.tap_count, count | 1)
        slots = share_slots(shares[kept])
        variant = replace(encoder, columns=columns, last_slots=slots, tap_count=taps)
        variants.append((variant, validation.readings.select(kept)))
        count = int(count * _COLUMNS_KEPT_EACH_STEP)
    return variants


def _largest(encoder: Encoder, classes: Classes, bits: int, most: int, fewest: int) -> Encoder:
    """Return the encoder with as many dimensions as fit, up to its own."""
    dims = range(fewest, max(encoder.space.dim, fewest) + 1)
    fitting = bisect.bisect(
        dims, most, key=lambda d: device_bytes(encoder.resized(d), classes, bits)
    )
    return encoder.resized(dims[fitting - 1])
