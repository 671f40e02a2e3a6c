"""What a classifier has learnt. It never changes: learning more makes a new one."""

import functools
from dataclasses import dataclass
from typing import Self

import numpy as np

from hyperbit.arrays import Array, Floats, Integers
from hyperbit.encoders.base import Encoder
from hyperbit.errors import MergeError, ModelFileError, NotFittedError
from hyperbit.learning.bundle import bundle_weights
from hyperbit.learning.calibration import probabilities, sharpness_from_sums
from hyperbit.learning.familiarity import Familiarity
from hyperbit.learning.ridge import ridge_class_weights
from hyperbit.learning.statistics import SAMPLED_BITS, ClassStatistics
from hyperbit.learning.weights import ClassWeights
from hyperbit.limits import MAX_RIDGE_DIM
from hyperbit.models.classifier.classes import Classes
from hyperbit.models.classifier.inputs import KINDS
from hyperbit.models.classifier.settings import LEARNERS, check_size
from hyperbit.storage.part import Part, require

_MOST_REAL = 1e9


@dataclass(frozen=True)
class Solution:
    weights: ClassWeights
    sharpness: float
    """The probabilities are softmax(sharpness × scores)."""

    def best(self, scores: Integers) -> tuple[Integers, Floats]:
        """Return each row's best class, and its probability."""
        return scores.argmax(axis=1), probabilities(scores, self.sharpness).max(axis=1)


@dataclass(frozen=True, eq=False)
class MarginState:
    """Where the margin learner stands, before quantising."""

    weights: Array
    margin: float
    sharpness: float | None

    def to_part(self) -> Part:
        return Part({"margin": self.margin, "sharpness": self.sharpness}, {"weights": self.weights})

    @classmethod
    def from_part(cls, part: Part, classes: int, dim: int) -> Self:
        weights = part.array("weights", np.float32, classes, dim)
        require(np.abs(weights).max() * dim <= np.iinfo(np.int16).max, "weights")
        is_known = part.settings.get("sharpness") is not None
        sharpness = part.number("sharpness", 0, _MOST_REAL) if is_known else None
        return cls(weights, part.number("margin", 0, _MOST_REAL), sharpness)


@dataclass(frozen=True, eq=False)
class Knowledge:
    learner: str
    bits: int
    encoder: Encoder
    classes: Classes
    target: str | None
    sums: ClassStatistics | None
    """None in a model that was saved only to predict."""
    margin: MarginState | None = None
    solved: Solution | None = None

    @property
    def statistics(self) -> ClassStatistics:
        if self.sums is None:
            raise NotFittedError(
                "this model was saved without its training part, so it can only predict. "
                "Use a copy that was saved whole."
            )
        return self.sums

    @functools.cached_property
    def solution(self) -> Solution:
        """The one-pass learners solve only when asked, so that many small batches cost little."""
        if self.solved is not None:
            return self.solved
        if self.learner == "ridge":
            try:
                return Solution(*ridge_class_weights(self.statistics, self.bits))
            except np.linalg.LinAlgError as error:
                raise ModelFileError("no rows give this model's sums. Train it again.") from error
        weights = bundle_weights(self.statistics.sums, self.bits)
        return Solution(weights, sharpness_from_sums(weights, self.statistics))

    @functools.cached_property
    def familiarity(self) -> Familiarity:
        return Familiarity.of(self.statistics)

    def merged(self, other: "Knowledge") -> "Knowledge":
        if "margin" in (self.learner, other.learner):
            raise MergeError(
                "margin models cannot be merged exactly, since what they learn depends on all the "
                "rows at once. Train with the ridge or bundle learner, or use update."
            )
        for name in ("learner", "bits"):
            if (mine := getattr(self, name)) != (theirs := getattr(other, name)):
                raise MergeError(f"the models differ in {name}: {mine} and {theirs}.")
        if not self.encoder.to_part().same_as(other.encoder.to_part()):
            raise MergeError(
                "the models have different encoders, so their bits mean different things. "
                "Train every shard with --like MODEL (like=model), so that they share one."
            )
        classes = self.classes | other.classes
        check_size(len(classes), self.encoder.space.dim)
        first, second = (
            part.statistics.placed(classes.places(part.classes.labels), len(classes))
            for part in (self, other)
        )
        target = self.target or other.target
        return Knowledge(self.learner, self.bits, self.encoder, classes, target, first + second)

    def to_part(self) -> Part:
        settings = {"learner": self.learner, "input": self.encoder.kind, "target": self.target}
        parts = {
            "encoder": self.encoder.to_part(),
            "classes": self.classes.to_part(),
            "weights": self.solution.weights.to_part(),
        }
        if self.sums is not None:
            parts["training"] = self.sums.to_part()
        if self.margin is not None:
            parts["training"].parts["margin"] = self.margin.to_part()
        return Part({**settings, "sharpness": self.solution.sharpness}, parts=parts)

    @classmethod
    def from_part(cls, part: Part) -> Self:
        learner = part.text("learner", LEARNERS)
        encoder = KINDS[part.text("input", KINDS)].encoder.from_part(part.part("encoder"))
        classes, dim = Classes.from_part(part.part("classes")), encoder.space.dim
        check_size(len(classes), dim)
        require(learner != "ridge" or dim <= MAX_RIDGE_DIM, "dim")
        weights = ClassWeights.from_part(part.part("weights"), len(classes), dim)
        sums = margin = None
        if training := part.parts.get("training"):
            sums = ClassStatistics.from_part(training, len(classes), dim, gram_bits(learner, dim))
            if learner == "margin":
                margin = MarginState.from_part(training.part("margin"), len(classes), dim)
        solution = Solution(weights, part.number("sharpness", 0, _MOST_REAL))
        target = part.optional_text("target")
        return cls(learner, weights.bits, encoder, classes, target, sums, margin, solution)


def gram_bits(learner: str, dim: int) -> int:
    return dim if learner == "ridge" else SAMPLED_BITS
