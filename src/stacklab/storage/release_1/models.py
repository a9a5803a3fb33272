"""Release 1's fitted stacks, stored as its own objects. They arrive as today's classes with the old fields."""

from dataclasses import replace
from typing import Any

from stacklab.core.known_tasks import task_named
from stacklab.core.rows import Rows
from stacklab.stacking.fitted import FittedStack
from stacklab.stacking.members import Member
from stacklab.stacking.meta.convex import ClassSimplex
from stacklab.stacking.meta.estimator import AnyEstimator, EstimatorBlend
from stacklab.stacking.meta.pool import ClassPool, Pool
from stacklab.stacking.predictions import MemberPredictions


def upgrade_stack(old: Any) -> FittedStack:
    task = task_named("regression" if old.classes is None else "classification", old.classes)
    combiner = old.combiner
    if isinstance(combiner.blend, EstimatorBlend):
        combiner = replace(combiner, blend=EstimatorBlend(combiner.blend.model, task))
    return FittedStack(old.layers, combiner, old.passthrough, task)


def upgrade_estimator(state: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a pickled StackRegressor or StackClassifier."""
    if "_matrix" not in state:
        return state
    state = dict(state)
    stack, matrix, meta = upgrade_stack(state["_stack"]), state.pop("_matrix"), state["_meta"]
    rows = Rows(matrix.rows.X, matrix.rows.y, stack.task, matrix.rows.weight, matrix.rows.groups, matrix.rows.time)
    members = [Member(name, learner, {}, 0.0) for name, learner in zip(matrix.members, matrix.learners, strict=True)]
    predictions = MemberPredictions([members], matrix.Z, rows, matrix.folds, matrix.seed, state.pop("_in_sample"))
    if isinstance(meta, AnyEstimator):
        meta = AnyEstimator(factory=vars(meta)["blueprint"])
    elif stack.task.name not in meta.tasks:
        meta = ClassPool(**vars(meta)) if isinstance(meta, Pool) else ClassSimplex()
    metric = stack.task.metric(matrix.metric.name)
    return state | {"_stack": stack, "_meta": meta, "_predictions": predictions, "_metric": metric}
