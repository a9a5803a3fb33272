"""The numbers behind what a report shows of predicted classes."""

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve

from stacklab.core.rows import Rows
from stacklab.core.threshold import decided
from stacklab.stats.diagnostics import scored_rows
from stacklab.stats.risks import bins_of, effective_rows, wilson_interval
from stacklab.storage.tables import RunResult
from stacklab.tasks.classification.decisions import cost_metric

_MOST_BINS = 10
_SMALLEST_BIN = 20
_FIXED_CUTS = {"half": 0.5, "all": -np.inf, "none": np.inf}


def calibration(
    targets: np.ndarray, proba: np.ndarray, positive: int = 1, weights: np.ndarray | None = None, repeats: float = 1.0
) -> pd.DataFrame:
    """Mean `predicted` probability and `observed` frequency with its interval, in bins of about equal weight.

    With two classes the probability is the positive class's; with more, that of the class predicted. `repeats` is how
    often each row is among these.
    """
    rows, weights = np.arange(len(proba)), np.ones(len(proba)) if weights is None else weights
    chosen = np.full_like(rows, positive) if proba.shape[1] == 2 else proba.argmax(axis=1)
    pairs = np.column_stack([proba[rows, chosen], targets[rows, chosen]])
    bins, points = bins_of(pairs[:, 0], weights, np.clip(len(pairs) // _SMALLEST_BIN, 2, _MOST_BINS)), []
    for at in (bins == each for each in np.unique(bins)):
        predicted, observed = np.average(pairs[at], axis=0, weights=weights[at])
        points.append((predicted, observed, *wilson_interval(observed, effective_rows(weights[at]) / repeats)))
    return pd.DataFrame(points, columns=["predicted", "observed", "low", "high"])


def confusion(result: RunResult, method: str) -> pd.DataFrame:
    """The weight of the test rows of all splits, by observed and predicted class, each split at its own threshold."""
    task, cuts = result.task, result.thresholds.query("method == @method").set_index("split")["threshold"]
    classes, columns = task.label_texts or [], task.columns(method)
    counts = np.zeros((task.width, task.width))
    for split, test, weights in scored_rows(result, method):
        deciding = task.with_cut(cuts[split]) if split in cuts else task
        answers = pd.DataFrame({"y": deciding.scored_as(test[columns].to_numpy(float), "label")})
        counts += task.targets(task.coded(test)).T * weights @ task.targets(task.coded(answers))
    return pd.DataFrame(counts if (counts % 1).any() else counts.astype(int), index=classes, columns=classes)


def costs_of_rules(result: RunResult, method: str) -> dict[str, float]:
    """The mean over the splits of the cost for each test row, by the rule that flags rows.

    The rules are `own` for the method at its threshold if that is not 0.5, `half` for 0.5, `all` and `none`.
    """
    task, cuts = result.task, result.thresholds.query("method == @method").set_index("split")["threshold"]
    cost, by_split = cost_metric(**result.config["costs"], positive=str(task.positive_label)), []
    for split, test, weights in scored_rows(result, method):
        rows, proba = Rows(None, task.coded(test), task, weights), test[task.columns(method)].to_numpy(float)
        rules = {"own": cuts[split]} if (cuts != 0.5).any() else {}
        decisions = {rule: decided(rows, proba, cut) for rule, cut in (rules | _FIXED_CUTS).items()}
        by_split.append({rule: float(cost.score(rows, each)) for rule, each in decisions.items()})
        if cuts.empty:  # With no threshold, the run's own scores give a tie to the negative class.
            by_split[-1]["half"] = float(cost.score(rows, proba))
    return pd.DataFrame(by_split).mean().to_dict()


def precision_and_recall(is_positive: np.ndarray, proba: np.ndarray, weights: np.ndarray | None = None) -> pd.DataFrame:
    """At each threshold, from the highest down."""
    precision, recall, _ = precision_recall_curve(is_positive, proba, sample_weight=weights)
    return pd.DataFrame({"recall": recall[-2::-1], "precision": precision[-2::-1]})
