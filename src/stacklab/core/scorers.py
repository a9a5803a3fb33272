"""Metrics from functions like those of `sklearn.metrics`: scikit-learn's scorers, and the user's own."""

import inspect
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from stacklab.core.calibration_metrics import RATIO, SLOPE
from stacklab.core.errors import StacklabError, describe, unknown_name, warn
from stacklab.core.metrics import SMALLEST_PROBABILITY, Metric, Takes
from stacklab.core.rows import Rows
from stacklab.core.task import Task
from stacklab.core.task_folders import refuse_metric_of_another_task

ScorerTakes = Takes | Literal["decision"]

_LABELS = {"f1": "F1", "matthews_corrcoef": "Matthews correlation"}
_UNBOUNDED = ("mutual_info_score", "positive_likelihood_ratio")
_ROWS_TO_REHEARSE_ON = 5000
_BY_CLASS = ("proba", "decision")


@dataclass(frozen=True)
class Scorer:
    """Wraps such a function as a metric's `function`. The function gets the labels as the user wrote them."""

    name: str
    target: Any
    takes: ScorerTakes
    """What the function takes. Decision values are computed from probabilities, as their log odds."""
    params: dict[str, Any]
    prefers_decisions: bool = False
    """Whether it should get an estimator's own decision values where those exist."""
    undoes_log: bool = False
    """Whether the rows and predictions hold log1p of the target, and the function is to get the target itself."""

    @property
    def targets(self) -> list[Any]:
        return [self.target]

    @property
    def is_sklearns(self) -> bool:
        return self.target.__module__.startswith("sklearn.")

    @property
    def takes_weights(self) -> bool:
        return any(name == "sample_weight" or each.kind is each.VAR_KEYWORD for name, each in self._parameters.items())

    def __call__(self, rows: Rows, predictions: np.ndarray) -> np.ndarray:
        scores = [self._or_undefined(rows, one) for one in predictions.reshape(-1, *predictions.shape[-2:])]
        return np.array(scores).reshape(predictions.shape[:-2])

    def one(self, rows: Rows, predictions: np.ndarray) -> float:
        """The score of one set of predictions, of shape (rows, width). Errors of the function are not caught."""
        if rows.weight is not None and not rows.weight.all():
            counted = np.flatnonzero(rows.weight)
            if not len(counted):
                return np.nan
            rows, predictions = rows.with_features(None).take(counted), predictions[counted]
        options = self._options(rows.task)
        if rows.weight is not None and self.takes_weights:
            options["sample_weight"] = rows.weight
        observed, predicted = rows.task.values(rows.y).copy(), self._as_taken(rows.task, predictions.copy())
        if self.undoes_log:
            observed, predicted = np.expm1(observed), np.expm1(predicted)
        return float(self.target(observed, predicted, **options))

    def with_own_positive_class(self, task: Task) -> "Scorer":
        """As in scikit-learn, a default `pos_label` in the function's signature counts, if it is one of the labels."""
        default = getattr(self._parameters.get("pos_label"), "default", None)
        if task.positive_column is None or default not in task.values(np.arange(2)).tolist():
            return self
        return replace(self, params={"pos_label": default} | self.params)

    def for_positive_class(self, task: Task) -> Task:
        """The task, with the class that the function takes to be positive."""
        if task.positive_column is None:
            return task
        label = self._options(task).get("pos_label")
        # Unless they can be told, scikit-learn's functions expect the last class.
        return task.with_positive(label) if label is not None or self.is_sklearns else task

    def is_relative(self, task: Task) -> bool:
        """Whether the score depends on where the target's zero is, as a percentage, a logarithm or a deviance does.

        A function that undoes a logarithm itself overflows on the test numbers, and counts as not relative.
        """
        y = np.linspace(1000.0, 3000.0, 60)
        predictions = task.targets(y * (1 + 0.4 * np.sin(np.arange(60))))
        try:
            with warnings.catch_warnings(action="ignore"):
                here, shifted = (self.one(Rows(None, y + by, task), predictions + by) for by in (0.0, 1e5))
        except Exception:  # A user's function can raise anything, which `rehearsed` then reports.
            return False
        return bool(np.isfinite([here, shifted]).all() and not np.isclose(here, shifted, rtol=1e-6, atol=0))

    def _options(self, task: Task) -> dict[str, Any]:
        known: dict[str, Any] = {"labels": task.labels} if self.is_sklearns and self.takes in _BY_CLASS else {}
        if task.positive_column is not None:
            known["pos_label"] = task.values(np.arange(2)).tolist()[task.positive_column]
        return {name: value for name, value in known.items() if name in self._parameters} | self.params

    def _as_taken(self, task: Task, predictions: np.ndarray) -> np.ndarray:
        if self.takes != "decision":
            return (self.for_positive_class(task) if self.takes == "proba" else task).scored_as(predictions, self.takes)
        logs = np.log(np.maximum(predictions, SMALLEST_PROBABILITY))
        decisions = logs - logs[:, ::-1] if task.width == 2 else logs - logs.mean(axis=1, keepdims=True)
        return self.for_positive_class(task).scored_as(decisions, "proba")

    def _or_undefined(self, rows: Rows, predictions: np.ndarray) -> float:
        try:
            return self.one(rows, predictions)
        except (ValueError, ArithmeticError) as error:  # Such as a logarithm of a negative prediction.
            warn(f"{self.name} is undefined for some predictions. {describe(error)}")
            return np.nan
        except Exception as error:  # A user's function can raise anything.
            raise StacklabError(f"The metric '{self.name}' failed. {describe(error)}") from error

    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        return dict(inspect.signature(self.target).parameters)


def metric_from(given: Any, rows: Rows, other_names: tuple[str, ...] = (), is_log: bool = False) -> Metric:
    """The metric that `given` names: one of the task's own, or one of scikit-learn's scorers.

    `given` may also be a scorer object, or None for the task's default. `is_log` says that the rows hold log1p of the
    target.
    """
    if own := [metric for metric in (*rows.task.metrics, *rows.task.optional_metrics) if given in (None, metric.name)]:
        return own[0]
    if not isinstance(given, str):
        if not hasattr(given, "_score_func"):
            raise StacklabError("metric must be a name, or a scorer that sklearn.metrics.make_scorer made.")
        name = getattr(given._score_func, "__name__", "score")
        metric = _from_scorer(name, given, None, rows.task.point_prediction)
        return rehearsed(replace(metric, function=_scorer_of(metric).with_own_positive_class(rows.task)), rows)
    from sklearn.metrics import get_scorer, get_scorer_names

    theirs = {name.removeprefix("neg_"): name for name in get_scorer_names()}
    if given.startswith("neg_") and given in theirs.values():
        return metric_from(given.removeprefix("neg_"), rows, is_log=is_log)
    if given in (SLOPE, RATIO):
        raise StacklabError(f"{given} is for numbers, two classes or survival, and this is {rows.task}.")
    refuse_metric_of_another_task(given, rows.task)
    if given not in theirs:
        raise unknown_name(
            "metric", given, [*(each.name for each in rows.task.metrics), *other_names, SLOPE, RATIO, *theirs]
        )
    scorer = get_scorer(theirs[given])
    perfect = None if given in _UNBOUNDED else float(scorer._sign > 0)
    of_predict: Takes = "value" if scorer._score_func.__module__.endswith("._regression") else "label"
    metric = _from_scorer(given, scorer, perfect, of_predict)
    metric = rehearsed(on_own_scale(metric) if is_log and _scorer_of(metric).is_relative(rows.task) else metric, rows)
    return rows.task.quickened(metric)


def on_own_scale(metric: Metric) -> Metric:
    """The metric computed on the target's own scale, for rows that hold log1p of the target."""
    own = replace(metric, function=replace(_scorer_of(metric), undoes_log=True))
    return _meaning_also(own, "on the target's own scale, not its logarithm")


def on_decision_values(metric: Metric) -> Metric | None:
    """The metric for predictions that are an estimator's own decision values, if it prefers those."""
    if not (isinstance(metric.function, Scorer) and metric.function.prefers_decisions):
        return None
    return replace(metric, function=replace(metric.function, takes="proba"))


def rehearsed(metric: Metric, rows: Rows) -> Metric:
    """Try the metric's `Scorer` on this target before anything is fitted, and record its positive class."""
    scorer, task = _scorer_of(metric), rows.task
    rows = rows.with_features(None).take(np.flatnonzero(rows.weight_or_ones))
    spread = np.argsort(rows.y, kind="stable")[:: max(1, len(rows) // _ROWS_TO_REHEARSE_ON)]
    some = rows.take(np.union1d(spread, [rows.y.argmin(), rows.y.argmax()]))
    try:
        # Not perfect predictions, which some metrics refuse or divide by zero on.
        scorer.one(some, 0.8 * some.targets + 0.2 * some.targets.mean(axis=0))
    except ZeroDivisionError:
        pass
    except Exception as error:  # A user's function can raise anything.
        raise StacklabError(f"The metric '{metric.name}' cannot score this target. {describe(error)}") from error
    if np.ptp(rows.weight_or_ones) and not scorer.takes_weights:
        warn(f"The metric '{metric.name}' has no parameter sample_weight, so its scores ignore the weights.")
    asks_which = "pos_label" in scorer._parameters or not scorer.is_sklearns
    if task.positive_label is None or not asks_which:
        return metric
    return _meaning_also(metric, f"'{scorer.for_positive_class(task).positive_label}' is positive")


def _meaning_also(metric: Metric, words: str) -> Metric:
    return replace(metric, meaning=", ".join(filter(None, [metric.meaning, words])))


def _scorer_of(metric: Metric) -> Scorer:
    assert isinstance(metric.function, Scorer)
    return metric.function


def _from_scorer(name: str, scorer: Any, perfect: float | None, of_predict: Takes) -> Metric:
    """Reads the scorer's private attributes, because scikit-learn has no public way to ask what it calls."""
    methods = np.ravel(scorer._response_method).tolist()
    takes: Takes = of_predict if methods[0] == "predict" else "proba"
    asks_decisions = methods[0] == "decision_function"
    given: ScorerTakes = "decision" if asks_decisions and "predict_proba" not in methods else takes
    called = Scorer(name, scorer._score_func, given, scorer._kwargs, prefers_decisions=asks_decisions)
    return Metric(name, _LABELS.get(name, name.replace("_", " ")), takes, scorer._sign > 0, perfect, function=called)
