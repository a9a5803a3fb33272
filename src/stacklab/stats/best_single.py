"""The headline stack beside the best single model: which model that was, what it cost, and what more splits can do."""

import math

import pandas as pd

from stacklab.core.names import SELECT_BEST
from stacklab.stats.inference import splits_to_settle
from stacklab.stats.paired import PairedDifference
from stacklab.storage.tables import RunResult

_MOST_SPLITS_ADVISED = 100


def best_learners(result: RunResult) -> pd.DataFrame:
    """`split, learner`: the learner whose member `select_best` chose on each split."""
    chosen = result.weights[(result.weights["method"] == SELECT_BEST) & (result.weights["weight"] > 0)]
    return chosen.merge(result.members, on=["split", "member"])[["split", "learner"]].drop_duplicates("split")


def fitting_time_ratio(result: RunResult) -> float:
    """The stack's fitting time over the best single model's. NaN if a time is unknown, as for a file of predictions."""
    best = best_learners(result)
    if best.empty or any("file" in learner for learner in result.config.get("learner", {}).values()):
        return math.nan
    alone = result.members.merge(best, on=["split", "learner"])["seconds"].sum()
    return result.members["seconds"].sum() / alone if alone else math.nan


def splits_needed(result: RunResult, difference: PairedDifference) -> int | None:
    """How many splits would make this difference significant. None if more splits would not help."""
    if result.config.get("splits", {}).get("kind") in ("kfold", "time"):  # More of these would test the same rows.
        return None
    independent = result.manifest.independent_splits
    return splits_to_settle(difference.by_split, result.splits, independent, _MOST_SPLITS_ADVISED)
