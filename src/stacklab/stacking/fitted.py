"""A whole stack, fitted, that predicts new rows."""

from dataclasses import dataclass, replace

import numpy as np

from stacklab.core.errors import warn
from stacklab.core.metrics import Metric
from stacklab.core.rows import Features
from stacklab.core.task import Task
from stacklab.core.threshold import Threshold
from stacklab.stacking.combining import Combiner, fit_combiner
from stacklab.stacking.layers import FirstStage, layer_input
from stacklab.stacking.members import FittedLayer, failures
from stacklab.stacking.meta_learners.base import MetaLearner
from stacklab.stacking.predictions import MemberPredictions
from stacklab.stacking.second_stage import combine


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

    def by_member(self, X: Features) -> dict[str, np.ndarray]:
        """The predictions of the members that the meta-learner gets, but for those whose models were dropped."""
        members, weights = self.members(X), self.combiner.weights()
        idle = {each.member for each in weights} - {each.member for each in weights if each.value}
        named = dict(zip(self.combiner.members, members.swapaxes(0, 1), strict=True))
        return {name: own for name, own in named.items() if name not in idle or own.any()}

    def predict(self, X: Features, raw: Features = None) -> np.ndarray:
        """Of shape (rows, width)."""
        return self.combiner.predict(self.members(X, raw), X)


def stack_of(stage: FirstStage, meta: MetaLearner) -> FittedStack:
    """From a stage that kept its models."""
    first_failures = {failure["learner"]: failure for failure in reversed(failures(stage.done))}
    for learner, failure in first_failures.items():
        warn(f"'{learner}' is left out of the stack. It failed in fold {failure['fold']}: {failure['message']}")
    spec, layers = stage.spec, [layer.fitted for layer in stage.layers]
    combiner = fit_combiner(meta, stage.predictions().top.matrix(spec.metric))
    return FittedStack(layers, combiner, bool(spec.passthrough), stage.data.rows.task, spec.every_layer)


def with_threshold(
    stack: FittedStack, threshold: Threshold, meta: MetaLearner, members: MemberPredictions, by: Metric
) -> FittedStack:
    """A threshold that is not fixed is chosen on the meta-learner's cross-validated predictions."""
    method = combine("the stack", "stack", meta, members, by, validate=bool(threshold.tuned_by))
    return replace(stack, task=stack.task.with_cut(method.best_cut(threshold, members.rows)))
