"""One trial of a study."""

import math
from dataclasses import dataclass, field
from typing import Literal

from stacklab.learners.evaluation import TrialPredictions
from stacklab.learners.learner import Configuration
from stacklab.learners.space import Params


@dataclass(frozen=True)
class Trial:
    """One set of parameters and its scores. A `pruned` trial was stopped before its last fold."""

    state: Literal["complete", "pruned", "failed"]
    proposed: Params
    scored: Params
    """What was proposed, with anything that a fast path settled by itself."""
    configuration: Configuration = field(default_factory=Configuration)
    """What a fit gets if this trial is chosen."""
    losses: dict[int, float] = field(default_factory=dict)
    """By the number of folds scored so far."""
    value: float | None = None
    """The metric over those folds, where it is defined."""
    predictions: TrialPredictions | None = None
    """Calibrated. Only a complete trial has them, and a replayed one only if it can still be chosen."""
    error: BaseException | None = None
    number: int = 0
    seconds: float = 0.0
    reported: dict[int, float] = field(default_factory=dict)
    """The losses that the pruner got, by step."""

    @property
    def loss(self) -> float:
        return self.losses[max(self.losses)] if self.losses else math.inf
