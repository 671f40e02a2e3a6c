"""The integer echo state network of Kleyko, Frady, Kheffache and Osipov."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hyperbit.arrays import Floats, Integers
from hyperbit.core import kernels
from hyperbit.core.hypervectors import stack
from hyperbit.core.memory import ItemMemory
from hyperbit.core.space import Space
from hyperbit.encoders.levels import LevelEncoder
from hyperbit.errors import ArgumentError, DataError, whole_number

MAX_CLIP = 127
MAX_CHANNELS = 32_000  # the kernel adds a step's items, each -1 or +1, in 16 bits

Inputs: TypeAlias = LevelEncoder | Sequence[LevelEncoder] | Space | ItemMemory


class Reservoir:
    """x(n) = clip(shift(x(n-1), 1) + item(u(n)) + item(y(n-1))), with items of -1s and +1s.

    `inputs` gives the items of u: a LevelEncoder for numbers, a list of them for channels, or a
    Space or ItemMemory for tokens. `feedback` gives those of the last output y, if any.
    A reservoir never changes. Its state is an argument, so running in chunks equals running whole.
    """

    def __init__(
        self, inputs: Inputs = (), clip: int = 7, *, feedback: LevelEncoder | None = None
    ) -> None:
        self.clip = whole_number("clip", clip, 1, MAX_CLIP)
        self.feedback = feedback
        self.tokens = inputs if isinstance(inputs, Space | ItemMemory) else None
        self.channels = () if self.tokens is not None else _as_channels(inputs)
        self._encoders = (*self.channels, *_as_channels(() if feedback is None else feedback))
        dims = {encoder.space.dim for encoder in self._encoders}
        if self.tokens is not None:
            dims.add((self.tokens if isinstance(self.tokens, Space) else self.tokens.space).dim)
        if len(dims) != 1:
            raise ArgumentError(
                f"a reservoir needs inputs or feedback, all of one dimension, not {sorted(dims)}."
            )
        self.dim = dims.pop()

    def run(
        self, series: Any = None, state: ArrayLike | None = None, *, outputs: Any = None
    ) -> Integers:
        """Return the int8 state after each step, (steps, dim), from `state` or else from zeros.

        `series` is (steps,) or (steps, channels). With feedback, `outputs[n]` is y(n-1).
        """
        return kernels.run_reservoir(*self._steps(series, outputs), self.clip, self._start(state))

    def pool(self, series: Any, state: ArrayLike | None = None) -> tuple[Integers, Integers]:
        """Return how many steps each neuron was above zero, and the last state. None is stored."""
        return kernels.pool_reservoir(*self._steps(series, None), self.clip, self._start(state))

    def generate(
        self,
        readout: Callable[[Integers], ArrayLike],
        steps: int,
        state: ArrayLike,
        series: Any = None,
    ) -> tuple[Floats, Integers]:
        """Run on the reservoir's own output; return the new outputs and the last state.

        `readout(state)` is the output of a state, and is fed back at the next step.
        """
        outputs = np.empty(whole_number("steps", steps, 0, 1 << 32))
        if series is not None and len(series) != steps:
            raise DataError(f"{steps} steps need as many inputs, not {len(series)}.")
        now = self._start(state)
        output = np.asarray(readout(now)).item()
        for n in range(steps):
            now = self.run(None if series is None else series[n : n + 1], now, outputs=[output])[0]
            outputs[n] = output = np.asarray(readout(now)).item()
        return outputs, now

    @functools.cached_property
    def items(self) -> Integers:
        """The int8 item of every level of each channel, and then of the feedback.

        An encoder that has the space and name of an earlier one would have its vectors too, so at
        place c it is bound to `space.random(c + 1, "channel")[c]`.
        """
        tables: list[Integers] = [np.empty((0, self.dim), np.int8)]
        seen = set()
        for place, encoder in enumerate(self._encoders):
            vectors = encoder.vectors
            if (encoder.space, encoder.name) in seen:
                vectors ^= encoder.space.random(place + 1, "channel")[place]
            seen.add((encoder.space, encoder.name))
            tables.append(vectors.bipolar)
        return np.concatenate(tables)

    def _steps(self, series: Any, outputs: Any) -> tuple[Integers, Integers]:
        """Return a table of items, and the rows of it that each step adds."""
        if (outputs is None) != (self.feedback is None):
            raise ArgumentError("outputs are for a reservoir with feedback, which must have them.")
        if (series is None) != (self.tokens is None and not self.channels):
            raise ArgumentError("a series is for a reservoir with inputs, which must have one.")
        columns = list(_as_steps(series, len(self.channels)).T) if self.channels else []
        if self.feedback is not None:
            columns.append(_as_steps(outputs, 1)[:, 0])
        items, codes, first = self.items, [], 0
        for encoder, column in zip(self._encoders, columns, strict=True):
            codes.append(encoder.quantize(column) + first)
            first += encoder.levels + 1
        if self.tokens is not None:
            token_items, rows = _token_items(self.tokens, series)
            items = np.concatenate([items, token_items.reshape(-1, self.dim)])
            codes.append(rows + first)
        if len(set(map(len, codes))) > 1:
            raise DataError("the series and the outputs must be equally long.")
        return items, np.stack(codes, axis=1)

    def _start(self, state: ArrayLike | None) -> Integers:
        if state is None:
            return np.zeros(self.dim, np.int8)
        array = np.asarray(state)
        fits = array.shape == (self.dim,) and array.dtype.kind in "iu"
        if not (fits and -self.clip <= int(array.min()) and int(array.max()) <= self.clip):
            raise ArgumentError(
                f"state must be {self.dim} integers from {-self.clip} to {self.clip}, "
                "such as the last row that run returned."
            )
        return array


def _as_channels(inputs: Any) -> tuple[LevelEncoder, ...]:
    channels = tuple(inputs) if isinstance(inputs, list | tuple) else (inputs,)
    if not all(isinstance(channel, LevelEncoder) for channel in channels):
        raise ArgumentError(
            "a reservoir takes numbers through LevelEncoders, or tokens from a Space or ItemMemory."
        )
    whole_number("the number of channels", len(channels), 0, MAX_CHANNELS)
    return channels


def _as_steps(series: ArrayLike, channels: int) -> Floats:
    try:
        numbers = np.asarray(series, np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"this reservoir takes a series of numbers: {error}.") from error
    steps = numbers[:, None] if numbers.ndim == 1 else numbers
    if steps.ndim != 2 or steps.shape[1] != channels:
        raise DataError(f"the series must have the shape (steps, {channels}), not {numbers.shape}.")
    return steps


def _token_items(source: Space | ItemMemory, series: Any) -> tuple[Integers, Integers]:
    """Return the items of the tokens that occur, and each step's row among them."""
    rows: dict[Any, int] = {}
    try:
        codes = np.array([rows.setdefault(token, len(rows)) for token in series], np.int32)
    except TypeError as error:
        raise DataError("tokens must be a flat sequence of strings or integers.") from error
    if not rows:
        return np.empty(0, np.int8), codes
    if isinstance(source, Space):
        return source[map(str, rows)].bipolar, codes
    return stack(source[token] for token in rows).bipolar, codes
