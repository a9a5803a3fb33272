"""What a run's predictions and trials show beyond their scores."""

import numpy as np
import pandas as pd

from stacklab.stats.scores import metric_of_run
from stacklab.stats.weights import member_weights
from stacklab.storage.tables import RunResult

_MOST_BINS = 10
_SMALLEST_BIN = 20


def pooled_test_predictions(result: RunResult, method: str) -> tuple[np.ndarray, np.ndarray]:
    """Targets and the method's predictions over every split that has them, both of shape (rows, width)."""
    columns = result.task.columns(method)
    tables = [split.test[["y", *columns]] for split in result.predictions.values() if columns[0] in split.test]
    pooled = pd.concat(tables).dropna() if tables else pd.DataFrame(columns=["y", *columns])
    return result.task.perfect(pooled["y"]), pooled[columns].to_numpy(float)


def calibration(targets: np.ndarray, proba: np.ndarray, positive: int = 1) -> pd.DataFrame:
    """Mean `predicted` probability and `observed` frequency, in bins of about equal count.

    With two classes the probability is the positive class's; with more, that of the class predicted.
    """
    rows = np.arange(len(proba))
    chosen = np.full_like(rows, positive) if proba.shape[1] == 2 else proba.argmax(axis=1)
    pairs = pd.DataFrame({"predicted": proba[rows, chosen], "observed": targets[rows, chosen]})
    count = np.clip(len(pairs) // _SMALLEST_BIN, 2, _MOST_BINS)
    # Equal probabilities share a bin; otherwise the order of the rows would decide the curve.
    bins = (pairs["predicted"].rank(method="min") - 1) * count // len(pairs)
    return pairs.groupby(bins.to_numpy()).mean()


def confusion(result: RunResult, method: str) -> pd.DataFrame:
    """The test rows of all splits, counted by observed and predicted class, each split at its own threshold."""
    task, cuts = result.task, result.thresholds.query("method == @method").set_index("split")["threshold"]
    classes, columns = task.label_texts or [], task.columns(method)
    counts = np.zeros((task.width, task.width))
    for split, files in result.predictions.items():
        if columns[0] in files.test:
            test, deciding = files.test.dropna(subset=columns), task.with_cut(cuts[split]) if split in cuts else task
            answers = pd.Series(deciding.scored_as(test[columns].to_numpy(float), "label"))
            counts += task.perfect(test["y"]).T @ task.perfect(answers)
    return pd.DataFrame(counts.astype(int), index=classes, columns=classes)


def precision_and_recall(is_positive: np.ndarray, proba: np.ndarray) -> pd.DataFrame:
    """At each threshold, from the highest down."""
    _, level = np.unique(-proba, return_inverse=True)
    found = np.bincount(level, is_positive).cumsum()
    return pd.DataFrame({"recall": found / found[-1], "precision": found / np.bincount(level).cumsum()})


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


def mean_residual_correlation(result: RunResult) -> pd.DataFrame:
    """Each pair's correlation, averaged over the splits that have both members."""
    correlations = pd.concat(residuals(result, split).corr() for split in result.predictions)
    return correlations.groupby(level=0).mean().reindex(correlations.columns)


def members_are_trials(result: RunResult) -> bool:
    """If so, one name stands for a different model on each split, and must not be averaged over them."""
    return result.config.get("tuning", {}).get("keep") == "all" and not result.trials.empty


def leading_residual_correlation(result: RunResult, split: str, most: int) -> pd.DataFrame:
    """On one split, for each learner's two leading members and the heaviest of the rest."""
    errors = residuals(result, split)
    weights = member_weights(result).query("split == @split").set_index("member")["weight"].abs()
    members = members_in_oof(result, split).set_index("member")
    members = members.assign(weight=weights.reindex(members.index, fill_value=0), error=(errors**2).mean())
    ranked = members.sort_values(["weight", "error"], ascending=[False, True])
    ranked = ranked[(ranked["weight"] > 0) | (ranked.groupby("learner").cumcount() < 2)]
    leading = ranked["learner"].duplicated().sort_values(kind="stable").index[:most]
    return errors[[member for member in errors.columns if member in leading]].corr()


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
