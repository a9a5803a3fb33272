"""The headline stack beside the best single model: which model that was, what it cost, and what more splits can do."""

import math

import pandas as pd

from stacklab.core.names import SELECT_BEST
from stacklab.stats.inference import narrowing, overlap_of, splits_to_settle
from stacklab.stats.paired import PairedDifference
from stacklab.storage.tables import RunResult

_USUAL_SPLITS, _MOST_SPLITS_ADVISED = 10, 100
_WORTH_RUNNING = 0.2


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
    """How many splits would make this difference significant. None if no number that is worth running would."""
    if _divides_the_rows(result):
        return None
    independent = result.manifest.independent_splits
    found = splits_to_settle(difference.by_split, result.splits, independent, _MOST_SPLITS_ADVISED)
    return found and _with_undefined(found, result, difference)


def splits_worth_running(result: RunResult, difference: PairedDifference) -> tuple[int, float] | None:
    """A larger number of splits, and the share by which it would narrow the interval. None if that is slight."""
    count, independent = difference.n_splits, result.manifest.independent_splits
    overlap = None if _divides_the_rows(result) else overlap_of(difference.by_split, result.splits, independent)
    more = max(_USUAL_SPLITS, 3 * count)
    saved = 1 - narrowing(count, more, overlap)
    return (_with_undefined(more, result, difference), saved) if saved >= _WORTH_RUNNING else None


def _divides_the_rows(result: RunResult) -> bool:
    """Whether more splits would test the same rows, in smaller parts."""
    return result.config.get("splits", {}).get("kind") in ("kfold", "time")


def _with_undefined(count: int, result: RunResult, difference: PairedDifference) -> int:
    """The splits to run so that about `count` of them have a score."""
    return math.ceil(count * len(result.splits) / difference.n_splits)
