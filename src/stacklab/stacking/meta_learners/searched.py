"""A meta-learner with a `space`, whose parameters Optuna chooses on the stacking folds."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from stacklab.learners.factory import parse_calls, targets_in
from stacklab.learners.space import Dimension, Params
from stacklab.stacking.meta_learners.base import CrossValidate, Matrix, MetaLearner
from stacklab.tuning.search import Tuning, search


class Searched(MetaLearner):
    """It searches again in every fit. So the rows of its `cv_` scores had no part in choosing the parameters."""

    build: Callable[[Params], MetaLearner]
    """Builds the meta-learner, with these parameters in place of those in its definition."""
    space: dict[str, Dimension]
    trials: int
    start: Params

    @property
    def targets(self) -> list[Any]:
        return [*self.build({}).targets, *targets_in([parse_calls(each.choices) for each in self.space.values()])]

    def settled(self, matrix: Matrix, cross_validate: CrossValidate) -> tuple[MetaLearner, list[dict[str, Any]]]:
        matrix = matrix.with_weight()
        trials: list[dict[str, Any]] = []
        losses: dict[str, tuple[float, float | None]] = {}
        errors: list[Exception] = []

        def objective(_: object, params: Params) -> float:
            started, key = time.perf_counter(), repr(params)
            try:
                if key not in losses:
                    losses[key] = _score(cross_validate(self.build(params), matrix), matrix)
            except Exception as error:  # As in a learner's study, the search goes on.
                losses[key] = math.inf, None
                errors.append(error)
            loss, value = losses[key]
            state, seconds = "complete" if loss < math.inf else "failed", time.perf_counter() - started
            trials.append({"trial": len(trials), "state": state, "value": value, "params": params, "seconds": seconds})
            return loss

        starts = [self.start] if self.start else []
        search(objective, self.space, starts, Tuning(trials=self.trials), matrix.seed, maximize=False)
        best = min(trials, key=lambda trial: losses[repr(trial["params"])][0])
        if best["state"] == "failed" and errors:
            raise errors[0]
        return self.build(best["params"]), [trial | {"chosen": trial is best} for trial in trials]


def _score(predictions: np.ndarray, matrix: Matrix) -> tuple[float, float | None]:
    """The loss, and the metric where it is defined."""
    held = np.flatnonzero(np.isfinite(predictions).all(axis=1))
    if not len(held):
        return math.inf, None
    rows, metric = matrix.rows.with_features(None).take(held), matrix.metric
    value = float(metric.score(rows, predictions[held]))
    return float(metric.loss(rows, predictions[held])), None if math.isnan(value) else value
