"""A whole stack, fitted, that predicts new rows."""

from dataclasses import dataclass, replace

import numpy as np

from stacklab.core.errors import warn
from stacklab.core.rows import Features
from stacklab.core.task import Task
from stacklab.stacking.combining import Combiner, fit_combiner
from stacklab.stacking.layers import FirstStage, RunUnits, fit_members, layer_input
from stacklab.stacking.members import FittedLayer, failures
from stacklab.stacking.meta_learners.base import MetaLearner
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData


@dataclass(frozen=True)
class FittedStack:
    """In its methods, `raw` is X as the caller passed it, if that differs. The caller's own estimators get that."""

    layers: list[FittedLayer]
    combiner: Combiner
    passthrough: bool
    task: Task
    every_layer: bool = False

    def members(self, X: Features, raw: Features = None) -> np.ndarray:
        """What the meta-learner is applied to, of shape (rows, members, width)."""
        by_layer = [self.layers[0].predict(X, raw)]
        for layer in self.layers[1:]:
            by_layer.append(layer.predict(layer_input(self.task, by_layer[-1], X if self.passthrough else None)))
        return np.concatenate(by_layer, axis=1) if self.every_layer else by_layer[-1]

    def predict(self, X: Features, raw: Features = None) -> np.ndarray:
        """Of shape (rows, width)."""
        return self.combiner.predict(self.members(X, raw), X)


def fit_stack(spec: StackSpec, meta: MetaLearner, data: SplitData, run: RunUnits) -> tuple[FittedStack, FirstStage]:
    """The stack, and the work behind it. `run` must use no cache, which holds predictions and no models."""
    [(_, stage)] = fit_members(replace(spec, keep_models=True), [data], run)
    first_failures = {failure["learner"]: failure for failure in reversed(failures(stage.done))}
    for learner, failure in first_failures.items():
        warn(f"'{learner}' is left out of the stack. It failed in fold {failure['fold']}: {failure['message']}")
    combiner = fit_combiner(meta, stage.predictions().top.matrix(spec.metric))
    layers = [layer.fitted for layer in stage.layers]
    return FittedStack(layers, combiner, bool(spec.passthrough), data.rows.task, spec.every_layer), stage
