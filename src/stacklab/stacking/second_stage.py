"""The second stage: combining one split's members, and scoring every method."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stacklab.core.errors import StacklabError, collected_warnings, describe
from stacklab.core.metrics import Metric
from stacklab.core.names import AVERAGE, SELECT_BEST, STACK_PREFIX
from stacklab.core.rows import Rows
from stacklab.core.threshold import Threshold
from stacklab.stacking.combining import cross_validate, fit_combiner
from stacklab.stacking.meta_learners.base import MetaLearner
from stacklab.stacking.meta_learners.convex import Average, SelectBest
from stacklab.stacking.method import Method
from stacklab.stacking.predictions import MemberPredictions
from stacklab.tuning.study import require_finite

Record = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What the second stage found on one split."""

    methods: list[Method]
    validated: np.ndarray
    """The rows that every `cv_` score is over, so that they can be compared."""
    records: dict[str, list[Record]]
    """Its rows of the result tables."""
    notices: list[str]


def evaluate(
    predictions: MemberPredictions,
    meta_learners: Mapping[str, MetaLearner],
    metrics: Sequence[Metric],
    by: Metric,
    threshold: Threshold | None = None,
) -> Evaluation:
    """Score each learner, each stack and the baselines on all `metrics`. Choices are made `by` one metric."""
    first_layer = predictions.without_features().only(predictions.layers[0])
    methods = [
        *_learners(predictions.without_features(), by),
        *(combine(STACK_PREFIX + name, "stack", meta, predictions.top, by) for name, meta in meta_learners.items()),
        combine(SELECT_BEST, "baseline", SelectBest(), first_layer, by),
        combine(AVERAGE, "baseline", Average(), first_layer, by),
    ]
    if threshold is not None:
        folds = predictions.matrix(by).folds_for(quick=False)
        methods = [method.deciding(threshold, predictions.rows, folds) for method in methods]
    validated = np.flatnonzero(np.all([np.isfinite(method.cv).all(axis=1) for method in methods], axis=0))
    headline, meta = next(iter(meta_learners.items()))
    test_rows, judged = predictions.test_rows, next(metric for metric in metrics if metric.name == by.name)
    with collected_warnings() as notices:
        scores = [
            {"method": method.name, "kind": method.kind, **score}
            for method in methods
            for side in (_test_scores(method, metrics, test_rows), _cv_scores(method, metrics, predictions, validated))
            for score in side
        ]
    records = {
        "scores": scores,
        "weights": [
            {"method": method.name, "member": weight.member, "weight": weight.value, "class": weight.label}
            for method in methods
            for weight in method.weights
        ],
        "contributions": [
            {"learner": learner, **score}
            for learner, rest in _without_each_learner(predictions.top, headline, meta, by, threshold)
            for score in _test_scores(rest, metrics, test_rows)
        ],
        "thresholds": [{"method": method.name, "threshold": method.cut} for method in methods if threshold],
        "trials": [{"learner": method.name, "fold": "meta", **trial} for method in methods for trial in method.trials],
        "importance": [
            record
            for method in methods
            if method.name in (STACK_PREFIX + headline, SELECT_BEST)
            for record in _importance(method, judged, predictions)
        ],
    }
    notices += [f"{method.name}: {notice}" for method in methods for notice in method.notices]
    return Evaluation(methods, validated, records, notices)


def combine(
    name: str, kind: Any, meta: MetaLearner, members: MemberPredictions, by: Metric, *, validate: bool = True
) -> Method:
    """Fit one meta-learner on these members, and predict with it."""
    matrix, test, varied, cv = members.matrix(by), None, None, np.full_like(members.oof[:, 0], np.nan)
    try:
        with collected_warnings() as notices:
            settled, trials = meta.settled(matrix, cross_validate)
            combiner = fit_combiner(settled, matrix)
        if members.test is not None and members.test_rows is not None:
            test = require_finite(combiner.predict(members.test, members.test_rows.X))
            if members.variants is not None and members.varied is not None:
                varied = np.array(list(map(combiner.predict, members.varied, members.variants.of(members.test_rows.X))))
        if validate and not members.in_sample:
            cv = cross_validate(meta, matrix)
        picked = combiner.predict(members.oof, None) if isinstance(meta, SelectBest) else None
        return Method(name, kind, test, cv, combiner.weights(), notices, trials, varied, member_oof=picked)
    except (Exception, SystemExit) as error:  # A user's meta-learner can raise anything.
        raise StacklabError(f"The meta-learner of {name} failed: {describe(error)}") from error


def _learners(predictions: MemberPredictions, by: Metric) -> Iterator[Method]:
    """A learner with several members is scored as the best of them."""
    for learner in dict.fromkeys(member.learner for member in predictions.members):
        own = predictions.only([member for member in predictions.members if member.learner == learner])
        if is_many := len(own.members) > 1:
            yield replace(combine(learner, "learner", SelectBest(), own, by), weights=[])
        for index, member in enumerate(own.members):
            if member.is_method or not is_many:
                test = None if own.test is None else own.test[:, index]
                yield Method(member.name if is_many else learner, "learner", test, own.oof[:, index])


def _without_each_learner(
    top: MemberPredictions, name: str, meta: MetaLearner, by: Metric, threshold: Threshold | None
) -> Iterator[tuple[str, Method]]:
    learners, needs_cv = dict.fromkeys(member.learner for member in top.members), bool(threshold and threshold.tuned_by)
    for learner in learners if len(learners) > 1 and top.test is not None else []:
        rest = replace(top, varied=None).only([member for member in top.members if member.learner != learner])
        method = combine(STACK_PREFIX + name, "stack", meta, rest, by, validate=needs_cv)
        yield learner, method if threshold is None else method.deciding(threshold, top.rows, [])


def _test_scores(method: Method, metrics: Sequence[Metric], rows: Rows | None) -> Iterator[Record]:
    for metric in metrics:
        if rows is not None:
            yield {"metric": f"test_{metric.name}", "value": float(metric.score(rows, method.on_test(metric, rows)))}


def _cv_scores(
    method: Method, metrics: Sequence[Metric], predictions: MemberPredictions, validated: np.ndarray
) -> Iterator[Record]:
    rows = predictions.rows.with_features(None).take(validated)
    for metric in metrics if len(rows) else []:
        score = metric.score(rows, method.on_cv(metric, predictions.rows)[validated])
        yield {"metric": f"cv_{metric.name}", "value": float(score)}


def _importance(method: Method, metric: Metric, predictions: MemberPredictions) -> Iterator[Record]:
    """How much worse the test score is under each variant."""
    rows, variants = predictions.test_rows, predictions.variants
    if rows is not None and variants is not None and method.varied is not None:
        as_it_is, *scores = (float(metric.score(rows, method.on_test(metric, rows, one))) for one in method.varied)
        for feature, score in zip(variants.changes, scores, strict=True):
            worse = as_it_is - score if metric.higher_is_better else score - as_it_is
            yield {"method": method.name, "feature": feature, "metric": f"test_{metric.name}", "value": worse}
