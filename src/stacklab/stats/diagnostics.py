"""What a run's predictions and trials show beyond their scores."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stacklab.stats.scores import metric_of_run
from stacklab.stats.weights import member_weights
from stacklab.storage.tables import RunResult


def pooled_test_predictions(result: RunResult, method: str) -> tuple[np.ndarray, np.ndarray]:
    """Targets and the method's predictions over every split that has them, both of shape (rows, width)."""
    tables, columns = [test for _, test, _ in scored_rows(result, method)], result.task.columns(method)
    if not tables:
        return np.empty((0, len(columns))), np.empty((0, len(columns)))
    pooled = pd.concat(tables)
    return result.task.targets(result.task.coded(pooled)), pooled[columns].to_numpy(float)


def pooled_test_weights(result: RunResult, method: str) -> np.ndarray:
    """The weights of the rows that `pooled_test_predictions` returns."""
    return np.concatenate([[], *(weights for _, _, weights in scored_rows(result, method))])


def scored_rows(result: RunResult, method: str) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    """For each split, the test rows that the method predicts and that have any weight, and their weights."""
    columns = ["y", *result.task.columns(method)]
    for split, files in result.predictions.items():
        if columns[1] in files.test:
            test = files.test.dropna(subset=columns)
            weights = files.weights_of(test["row"], of_test=True)
            yield split, test[weights > 0], weights[weights > 0]


def times_tested(result: RunResult, method: str) -> float:
    """How often a row is among the test rows of all splits, on average. Repeats narrow no interval."""
    rows = pd.concat(test["row"] for _, test, _ in scored_rows(result, method))
    return 1.0 if result.manifest.independent_splits else len(rows) / rows.nunique()


def has_row_weights(result: RunResult) -> bool:
    return any(files.row_weights is not None for files in result.predictions.values())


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
    errors = task.targets(task.coded(oof))[:, None] - predicted.reshape(len(oof), len(members), task.width)
    return pd.DataFrame(errors.swapaxes(1, 2).reshape(len(oof) * task.width, len(members)), columns=list(members))


def _residual_weights(result: RunResult, split: str) -> np.ndarray:
    files = result.predictions[split]
    weights = files.weights_of(files.oof["row"])
    return (weights[:, None] * result.task.target_weights(result.task.coded(files.oof), weights)).ravel()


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
    """Whether each member is a tuning trial.

    One name then stands for a different model on each split, so it must not be averaged over the splits.
    """
    return result.config.get("tuning", {}).get("keep") == "all" and not result.trials.empty


def leading_residual_correlation(result: RunResult, split: str, most: int) -> pd.DataFrame:
    """The correlations on one split, for each learner's two leading members and the heaviest other members."""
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
