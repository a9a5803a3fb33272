"""The second stage: combining one split's members, and scoring every method."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from stacklab.core.errors import StacklabError, collected_warnings, describe
from stacklab.core.metrics import Metric
from stacklab.core.names import AVERAGE, SELECT_BEST, STACK_PREFIX
from stacklab.core.rows import Rows
from stacklab.stacking.combining import cross_validate, fit_combiner
from stacklab.stacking.meta.base import MetaLearner, Weight
from stacklab.stacking.meta.convex import Average, SelectBest
from stacklab.stacking.predictions import MemberPredictions
from stacklab.tuning.study import require_finite

Record = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Method:
    """Something that is scored. Its predictions have the shape (rows, width)."""

    name: str
    kind: Literal["learner", "stack", "baseline"]
    test: np.ndarray | None
    cv: np.ndarray
    """For the rows of the out-of-fold matrix; NaN for those that cannot be cross-validated."""
    weights: list[Weight]
    notices: Sequence[str] = ()
    """The warnings that fitting its meta-learner gave."""


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What the second stage found on one split."""

    methods: list[Method]
    validated: np.ndarray
    """The rows that every `cv_` score is over, so that they can be compared."""
    records: dict[str, list[Record]]
    """Its rows of the tables `scores`, `weights` and `contributions`."""


def evaluate(
    predictions: MemberPredictions, meta_learners: Mapping[str, MetaLearner], metrics: Sequence[Metric], by: Metric
) -> Evaluation:
    """Score each learner, each stack and the baselines on all `metrics`. Choices are made `by` one metric."""
    first_layer = predictions.without_features().only(predictions.layers[0])
    methods = [
        *_learners(predictions.without_features(), by),
        *(_combine(STACK_PREFIX + name, "stack", meta, predictions.top, by) for name, meta in meta_learners.items()),
        _combine(SELECT_BEST, "baseline", SelectBest(), first_layer, by),
        _combine(AVERAGE, "baseline", Average(), first_layer, by),
    ]
    validated = np.flatnonzero(np.all([np.isfinite(method.cv).all(axis=1) for method in methods], axis=0))
    cv_rows, test_rows = predictions.rows.with_features(None).take(validated), predictions.test_rows
    records = {
        "scores": [
            {"method": method.name, "kind": method.kind, **score}
            for method in methods
            for side in (("test", test_rows, method.test), ("cv", cv_rows, method.cv[validated]))
            for score in _scores(metrics, *side)
        ],
        "weights": [
            {"method": method.name, "member": weight.member, "weight": weight.value, "class": weight.label}
            for method in methods
            for weight in method.weights
        ],
        "contributions": [
            {"learner": learner, **score}
            for learner, test in _without_each_learner(predictions.top, *next(iter(meta_learners.items())), by)
            for score in _scores(metrics, "test", test_rows, test)
        ],
    }
    return Evaluation(methods, validated, records)


def _learners(predictions: MemberPredictions, by: Metric) -> Iterator[Method]:
    """A learner with several members is scored as the best of them."""
    for learner in dict.fromkeys(member.learner for member in predictions.members):
        own = predictions.only([member for member in predictions.members if member.learner == learner])
        if is_many := len(own.members) > 1:
            yield replace(_combine(learner, "learner", SelectBest(), own, by), weights=[])
        for index, member in enumerate(own.members):
            if member.is_method or not is_many:
                test = None if own.test is None else own.test[:, index]
                yield Method(member.name if is_many else learner, "learner", test, own.oof[:, index], [])


def _without_each_learner(top: MemberPredictions, name: str, meta: MetaLearner, by: Metric) -> Iterator[tuple]:
    learners = dict.fromkeys(member.learner for member in top.members)
    for learner in learners if len(learners) > 1 and top.test is not None else []:
        rest = top.only([member for member in top.members if member.learner != learner])
        yield learner, _combine(STACK_PREFIX + name, "stack", meta, rest, by, validate=False).test


def _combine(
    name: str, kind: Any, meta: MetaLearner, members: MemberPredictions, by: Metric, *, validate: bool = True
) -> Method:
    matrix, test, cv = members.matrix(by), None, np.full_like(members.oof[:, 0], np.nan)
    try:
        with collected_warnings() as notices:
            combiner = fit_combiner(meta, matrix)
        if members.test is not None and members.test_rows is not None:
            test = require_finite(combiner.predict(members.test, members.test_rows.X))
        if validate and not members.in_sample:
            cv = cross_validate(meta, matrix)
        return Method(name, kind, test, cv, combiner.weights(), notices)
    except (Exception, SystemExit) as error:  # A user's meta-learner can raise anything.
        raise StacklabError(f"The meta-learner of {name} failed: {describe(error)}") from error


def _scores(metrics: Sequence[Metric], side: str, rows: Rows | None, predictions: Any) -> Iterator[Record]:
    if rows is not None and len(rows):
        for metric in metrics:
            yield {"metric": f"{side}_{metric.name}", "value": float(metric.score(rows, predictions))}
