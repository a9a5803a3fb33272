"""Metrics from functions like those of `sklearn.metrics`: scikit-learn's scorers, and the user's own."""

import inspect
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from stacklab.core.classification import average_precision
from stacklab.core.counts import FORMULAS, FromCounts
from stacklab.core.errors import StacklabError, describe, unknown_name, warn
from stacklab.core.metrics import Metric, Takes
from stacklab.core.rows import Rows

_LABELS = {"f1": "F1", "matthews_corrcoef": "Matthews correlation"}
_UNBOUNDED = ("mutual_info_score", "positive_likelihood_ratio")
_ROWS_TO_REHEARSE_ON = 5000


@dataclass(frozen=True)
class Scorer:
    """Such a function as a metric's `function`. It sees the user's own labels."""

    name: str
    target: Any
    takes: Takes
    params: dict[str, Any]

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
        """For predictions of shape (rows, width). It raises whatever the function raises."""
        task, is_sklearns = rows.task, self.is_sklearns
        known: dict[str, Any] = {"labels": task.labels} if is_sklearns and self.takes == "proba" else {}
        if task.positive_column is not None:
            known["pos_label"] = task.values(np.array([task.positive_column])).item()
        options = {name: value for name, value in known.items() if name in self._parameters} | self.params
        if is_sklearns and task.positive_column is not None:  # Unless it can be told, it expects the last class.
            task = task.with_positive(options.get("pos_label"))
        if rows.weight is not None and self.takes_weights:
            options["sample_weight"] = rows.weight
        return float(self.target(task.values(rows.y).copy(), task.scored_as(predictions.copy(), self.takes), **options))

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


def metric_from(given: Any, rows: Rows, other_names: tuple[str, ...] = ()) -> Metric:
    """One of the task's own, by default its first; else a scorer of scikit-learn's, by its name or as it is."""
    if given is None or given in [metric.name for metric in rows.task.metrics]:
        return rows.task.metric(given)
    if not isinstance(given, str):
        if not hasattr(given, "_score_func"):
            raise StacklabError("metric must be a name, or a scorer that sklearn.metrics.make_scorer made.")
        name = getattr(given._score_func, "__name__", "score")
        return rehearsed(_from_scorer(name, given, None, rows.task.point_prediction), rows)
    from sklearn.metrics import get_scorer, get_scorer_names

    theirs = {name.removeprefix("neg_"): name for name in get_scorer_names()}
    if given.startswith("neg_") and given in theirs.values():
        return metric_from(given.removeprefix("neg_"), rows)
    rows.task.refuse_metric_of_another(given)
    if given not in theirs:
        raise unknown_name("metric", given, [*(each.name for each in rows.task.metrics), *other_names, *theirs])
    scorer = get_scorer(theirs[given])
    perfect = None if given in _UNBOUNDED else float(scorer._sign > 0)
    of_predict: Takes = "value" if scorer._score_func.__module__.endswith("._regression") else "label"
    metric = rehearsed(_from_scorer(given, scorer, perfect, of_predict), rows)
    if rows.task.positive_column is None:
        return metric
    if given == "average_precision":
        return replace(metric, function=average_precision)
    formula = FORMULAS.get(given)
    return replace(metric, function=FromCounts(formula), of_counts=formula) if formula else metric


def rehearsed(metric: Metric, rows: Rows) -> Metric:
    """Try its `Scorer` on this target before anything is fitted, and note which class it takes to be positive."""
    scorer, task = metric.function, rows.task
    assert isinstance(scorer, Scorer)
    spread = np.argsort(rows.y, kind="stable")[:: max(1, len(rows) // _ROWS_TO_REHEARSE_ON)]
    some = rows.with_features(None).take(np.union1d(spread, [rows.y.argmin(), rows.y.argmax()]))
    try:
        # Not perfect predictions, which some metrics refuse or divide by zero on.
        scorer.one(some, 0.8 * some.targets + 0.2 * some.targets.mean(axis=0))
    except ZeroDivisionError:
        pass
    except Exception as error:  # A user's function can raise anything.
        raise StacklabError(f"The metric '{metric.name}' cannot score this target. {describe(error)}") from error
    if rows.weight is not None and not scorer.takes_weights:
        warn(f"The metric '{metric.name}' has no parameter sample_weight, so its scores ignore the weights.")
    asks_which = "pos_label" in scorer._parameters or not scorer.is_sklearns
    if task.positive_label is None or not asks_which:
        return metric
    return replace(metric, meaning=", ".join(filter(None, [metric.meaning, f"'{task.positive_label}' is positive"])))


def _from_scorer(name: str, scorer: Any, perfect: float | None, of_predict: Takes) -> Metric:
    """scikit-learn has no public way to ask a scorer what it calls."""
    takes: Takes = of_predict if scorer._response_method == "predict" else "proba"
    label, called = _LABELS.get(name, name.replace("_", " ")), Scorer(name, scorer._score_func, takes, scorer._kwargs)
    return Metric(name, label, takes, scorer._sign > 0, perfect, function=called)
