"""What a user may set, checked."""

from dataclasses import dataclass

from hyperbit.core.space import MAX_SEED
from hyperbit.errors import ArgumentError, LimitError, listed, quoted, whole_number
from hyperbit.limits import (
    MAX_CLASS_WEIGHTS,
    MAX_MODEL_DIM,
    MAX_NGRAM,
    MAX_RIDGE_DIM,
    MAX_SERIES_STEPS,
)

LEARNERS = ("margin", "ridge", "bundle")
_RIDGE_DIM = 4096
_USUAL_DIM = 8192
_FEWEST_DIM = 1024
_USUAL_WEIGHTS = 1 << 22  # past these, every step of training waits for memory


@dataclass(frozen=True)
class Settings:
    """None leaves a choice to the search."""

    learner: str
    dim: int | None
    bits: int | None
    ngram: int | None
    max_bytes: int | None
    seed: int
    window: int | None = None

    def __post_init__(self) -> None:
        if self.learner not in LEARNERS:
            raise ArgumentError(
                f"there is no learner {quoted(self.learner)}. Choose from: {listed(LEARNERS)}."
            )
        if self.bits not in (None, 1, 8):
            raise ArgumentError(f"bits must be 1 or 8, not {self.bits}.")
        most_dim = MAX_RIDGE_DIM if self.learner == "ridge" else MAX_MODEL_DIM
        ranges = {"dim": most_dim, "bits": 8, "ngram": MAX_NGRAM, "max_bytes": 1 << 62}
        for name, most in ranges.items():
            if (value := getattr(self, name)) is not None:
                shown = f"the {self.learner} learner's dim" if name == "dim" else name
                object.__setattr__(self, name, whole_number(shown, value, 1, most))
        if self.window is not None:
            window = whole_number("window", self.window, 2, MAX_SERIES_STEPS)
            object.__setattr__(self, "window", window)
        object.__setattr__(self, "seed", whole_number("seed", self.seed, 0, MAX_SEED))

    def dim_for(self, rows: int, classes: int) -> int:
        """Return the user's dimension, or else one for the data.

        More rows can use more dimensions, and 1-bit weights both need and can afford them.
        """
        if self.dim is not None:
            return self.dim
        dim = _USUAL_DIM if 2 * rows <= _USUAL_DIM and self.bits != 1 else 2 * _USUAL_DIM
        dim = _RIDGE_DIM if self.learner == "ridge" else dim
        return min(dim, max(_USUAL_WEIGHTS // classes // _FEWEST_DIM, 1) * _FEWEST_DIM)


def check_size(classes: int, dim: int) -> None:
    if classes * dim > MAX_CLASS_WEIGHTS:
        raise LimitError(
            f"{classes:,} classes of {dim:,} weights are past the limit of {MAX_CLASS_WEIGHTS:,} "
            "weights. Use a smaller dim."
        )
