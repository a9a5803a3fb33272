"""What a run's predictions and trials show beyond their scores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stacklab.stats.scores import metric_of_run
from stacklab.stats.weights import member_weights
from stacklab.storage.row_weights import WeightedPredictions, weights_of
from stacklab.storage.tables import RunResult

_MOST_BINS = 10
_SMALLEST_BIN = 20


def pooled_test_predictions(result: RunResult, method: str) -> tuple[np.ndarray, np.ndarray]:
    """Targets and the method's predictions over every split that has them, both of shape (rows, width)."""
    tables, columns = [test for _, test, _ in _test_rows(result, method)], result.task.columns(method)
    pooled = pd.concat(tables) if tables else pd.DataFrame(columns=["y", *columns])
    return result.task.perfect(pooled["y"]), pooled[columns].to_numpy(float)


def pooled_test_weights(result: RunResult, method: str) -> np.ndarray:
    """Of the rows of `pooled_test_predictions`."""
    return np.concatenate([[], *(weights for _, _, weights in _test_rows(result, method))])


def _test_rows(result: RunResult, method: str) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    """For each split, the test rows that the method predicts and that have any weight, and their weights."""
    columns = ["y", *result.task.columns(method)]
    for split, files in result.predictions.items():
        if columns[1] in files.test:
            test = files.test.dropna(subset=columns)
            weights = weights_of(files, test["row"])
            yield split, test.loc[weights > 0, columns], weights[weights > 0]


def has_row_weights(result: RunResult) -> bool:
    return any(isinstance(files, WeightedPredictions) for files in result.predictions.values())


def calibration(
    targets: np.ndarray, proba: np.ndarray, positive: int = 1, weights: np.ndarray | None = None
) -> pd.DataFrame:
    """Mean `predicted` probability and `observed` frequency, in bins of about equal weight.

    With two classes the probability is the positive class's; with more, that of the class predicted.
    """
    rows, weights = np.arange(len(proba)), np.ones(len(proba)) if weights is None else weights
    chosen = np.full_like(rows, positive) if proba.shape[1] == 2 else proba.argmax(axis=1)
    pairs = pd.DataFrame({"predicted": proba[rows, chosen], "observed": targets[rows, chosen]})
    count = np.clip(len(pairs) // _SMALLEST_BIN, 2, _MOST_BINS)
    # Equal probabilities share a bin; otherwise the order of the rows would decide the curve.
    _, level = np.unique(pairs["predicted"], return_inverse=True)
    below = np.r_[0, np.bincount(level, weights).cumsum()]
    bins = (below[level] * count // below[-1]).astype(int)
    return (
        pairs.mul(weights, axis="index").groupby(bins).sum().div(pd.Series(weights).groupby(bins).sum(), axis="index")
    )


def confusion(result: RunResult, method: str) -> pd.DataFrame:
    """The weight of the test rows of all splits, by observed and predicted class, each split at its own threshold."""
    task, cuts = result.task, result.thresholds.query("method == @method").set_index("split")["threshold"]
    classes, columns = task.label_texts or [], task.columns(method)
    counts = np.zeros((task.width, task.width))
    for split, test, weights in _test_rows(result, method):
        deciding = task.with_cut(cuts[split]) if split in cuts else task
        answers = pd.Series(deciding.scored_as(test[columns].to_numpy(float), "label"))
        counts += task.perfect(test["y"]).T * weights @ task.perfect(answers)
    return pd.DataFrame(counts if (counts % 1).any() else counts.astype(int), index=classes, columns=classes)


def precision_and_recall(is_positive: np.ndarray, proba: np.ndarray, weights: np.ndarray | None = None) -> pd.DataFrame:
    """At each threshold, from the highest down."""
    _, level = np.unique(-proba, return_inverse=True)
    found = np.bincount(level, is_positive * (1 if weights is None else weights)).cumsum()
    return pd.DataFrame({"recall": found / found[-1], "precision": found / np.bincount(level, weights).cumsum()})


def importance(result: RunResult, method: str) -> pd.DataFrame:
    """A row per split and a column per feature, the most important first."""
    own = result.importance[result.importance["method"] == method]
    table = own.pivot(index="split", columns="feature", values="value").astype(float)
    return table[table.mean().sort_values(ascending=False, kind="stable").index]


def members_in_oof(result: RunResult, split: str) -> pd.DataFrame:
    """The rows of members.csv whose predictions are in that split's out-of-fold matrix."""
    members = result.members[result.members["split"] == split]
    stored = set(result.predictions[split].oof.columns)
    return members[[result.task.columns(name)[0] in stored for name in members["member"]]]


def residuals(result: RunResult, split: str) -> pd.DataFrame:
    """Out-of-fold residuals with a column per member, and a row for each number in the predictions."""
    oof, task, members = result.predictions[split].oof, result.task, members_in_oof(result, split)["member"]
    predicted = oof[[column for member in members for column in task.columns(member)]].to_numpy(float)
    errors = task.perfect(oof["y"])[:, None] - predicted.reshape(len(oof), len(members), task.width)
    return pd.DataFrame(errors.swapaxes(1, 2).reshape(len(oof) * task.width, len(members)), columns=list(members))


def _residual_weights(result: RunResult, split: str) -> np.ndarray:
    files = result.predictions[split]
    return weights_of(files, files.oof["row"]).repeat(result.task.width)


def _correlation(errors: pd.DataFrame, weights: np.ndarray) -> pd.DataFrame:
    centred = errors - np.average(errors, axis=0, weights=weights)
    covariance = (centred.T * weights) @ centred
    spreads = np.sqrt(np.diag(covariance))
    return covariance / np.outer(spreads, spreads)


def mean_residual_correlation(result: RunResult) -> pd.DataFrame:
    """Each pair's correlation, averaged over the splits that have both members."""
    correlations = pd.concat(
        _correlation(residuals(result, split), _residual_weights(result, split)) for split in result.predictions
    )
    return correlations.groupby(level=0).mean().reindex(correlations.columns)


def members_are_trials(result: RunResult) -> bool:
    """If so, one name stands for a different model on each split, and must not be averaged over them."""
    return result.config.get("tuning", {}).get("keep") == "all" and not result.trials.empty


def leading_residual_correlation(result: RunResult, split: str, most: int) -> pd.DataFrame:
    """On one split, for each learner's two leading members and the heaviest of the rest."""
    errors, row_weights = residuals(result, split), _residual_weights(result, split)
    weights = member_weights(result).query("split == @split").set_index("member")["weight"].abs()
    members = members_in_oof(result, split).set_index("member")
    members = members.assign(weight=weights.reindex(members.index, fill_value=0), error=row_weights @ errors**2)
    ranked = members.sort_values(["weight", "error"], ascending=[False, True])
    ranked = ranked[(ranked["weight"] > 0) | (ranked.groupby("learner").cumcount() < 2)]
    leading = ranked["learner"].duplicated().sort_values(kind="stable").index[:most]
    return _correlation(errors[[member for member in errors.columns if member in leading]], row_weights)


def tuning_progress(result: RunResult) -> dict[str, pd.DataFrame]:
    """By learner, the best value so far, with a row per trial (from 1) and a column per study."""
    trials = result.trials
    values = trials["value"].astype(float).where(trials["state"] == "complete")
    higher_is_better = metric_of_run(result).higher_is_better
    progress = {}
    for learner, own in trials.assign(value=values).groupby("learner", sort=False):
        own = own.sort_values("trial", kind="stable")
        own = own.assign(trial=own.groupby(["split", "fold"]).cumcount() + 1)
        studies = own.pivot(index="trial", columns=["split", "fold"], values="value")
        best = (studies.cummax() if higher_is_better else studies.cummin()).ffill().dropna(how="all")
        if not best.empty:
            progress[str(learner)] = best
    return progress


def seconds_by_learner(result: RunResult) -> pd.DataFrame:
    """A row per split and a column per learner, the slowest first."""
    seconds = result.members.groupby(["split", "learner"], sort=False)["seconds"].sum().astype(float).unstack()
    return seconds[seconds.mean().sort_values(ascending=False, kind="stable").index]
