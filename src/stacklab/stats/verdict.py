"""The one comparison that a run exists for: has the stack earned its cost?"""

import math
import shlex

import pandas as pd

from stacklab.core.names import SELECT_BEST
from stacklab.stats.change import Change
from stacklab.stats.inference import splits_to_settle
from stacklab.stats.numbers import counted
from stacklab.stats.paired import Outcome, PairedDifference, headline_against
from stacklab.storage.tables import RunResult

_MOST_SPLITS_ADVISED = 100


class Verdict(str):
    """A few sentences that say whether the stack beat the best single model. `outcome` says it in a word."""

    outcome: Outcome
    difference: PairedDifference

    @property
    def sentence(self) -> str:
        return str(self)


def verdict(result: RunResult) -> Verdict:
    """The headline stack against `select_best`, on the test rows and the run's metric, unadjusted."""
    difference = headline_against(result, SELECT_BEST)
    sentences = _finding(result, difference), _reach(result, difference), _undefined(result, difference), _scope(result)
    found = Verdict(" ".join(filter(None, sentences)))
    found.outcome, found.difference = difference.outcome, difference
    return found


def _finding(result: RunResult, difference: PairedDifference) -> str:
    stack, metric, picked = result.manifest.headline, f"test {difference.metric.label}", _picked(result)
    rival = f"{SELECT_BEST}, the best single model{_usual(picked)}"
    if difference.n_splits == 0:
        return f"A gain of {stack} over {SELECT_BEST} is not shown: no split gives both a {metric}."
    evidence = f"its {metric} is {Change(difference)}{_cost(result, picked)}"
    if difference.outcome != "not shown":
        return f"{stack} is {difference.outcome} than {rival}: {evidence}."
    where = " by these splits" if difference.n_splits > 1 else ""
    return f"A gain of {stack} over {rival}, is not shown{where}: {evidence}."


def _reach(result: RunResult, difference: PairedDifference) -> str:
    """What the evidence leaves open."""
    if difference.n_splits == 0:
        return ""
    if math.isnan(difference.ci_low):
        return "This one split gives no interval; more splits would."
    largest_gain = difference.ci_high if difference.metric.higher_is_better else -difference.ci_low
    ruled_out = f"A gain above {Change(difference).size(largest_gain)} is ruled out"
    is_level = not (difference.ci_low or difference.ci_high)
    if difference.basis == "rows":
        rows = counted(int(result.splits["n_test"].sum()), "test row")
        scope = f"the {rows} of one split judge these two fitted models, not the methods"
        if difference.outcome != "not shown" or is_level:
            return f"But {scope}."
        return f"{ruled_out}, though {scope}; more splits or more rows could settle it."
    if difference.outcome != "not shown":
        return ""
    if is_level:
        return "The two tie on every split, so any gain here is ruled out."
    needed = None
    if result.config.get("splits", {}).get("kind") not in ("kfold", "time"):  # There, more splits test the same rows.
        independent = result.manifest.independent_splits
        needed = splits_to_settle(difference.by_split, result.splits, independent, _MOST_SPLITS_ADVISED)
    remedy = f"about {needed} splits could settle it" if needed else "only more rows could settle it, not more splits"
    return f"{ruled_out}, and {remedy}."


def _undefined(result: RunResult, difference: PairedDifference) -> str:
    total, scored = len(result.splits), difference.n_splits
    if scored in (0, total):
        return ""
    return (
        f"The test {difference.metric.label} is undefined on {total - scored} of {total} splits, "
        f"so this rests on the other {scored}."
    )


def _scope(result: RunResult) -> str:
    """Where one patient or customer has several rows: whether the scores are for known ones or for new ones."""
    if groups := result.config.get("data", {}).get("groups"):
        return f"The scores are for new values of '{groups}', which data.groups keeps apart from the known ones."
    if column := result.manifest.repeated_id:
        return (
            f"The scores are for new rows of known values of '{column}', since each can have rows on both sides of "
            f"a split. To score new values, set {shlex.quote(f'data.groups={column}')}."
        )
    return ""


def _picked(result: RunResult) -> pd.DataFrame:
    """`split, learner`: whose member `select_best` was."""
    chosen = result.weights[(result.weights["method"] == SELECT_BEST) & (result.weights["weight"] > 0)]
    return chosen.merge(result.members, on=["split", "member"])[["split", "learner"]].drop_duplicates("split")


def _usual(picked: pd.DataFrame) -> str:
    if picked.empty:
        return ""
    counts = picked["learner"].value_counts()
    return f" ({counts.index[0]}{f' on {counts.iloc[0]} of {len(picked)} splits' if len(picked) > 1 else ''})"


def _cost(result: RunResult, picked: pd.DataFrame) -> str:
    """Empty where the time of a model is not known, as for predictions from a file."""
    if picked.empty or any("file" in learner for learner in result.config.get("learner", {}).values()):
        return ""
    alone = result.members.merge(picked, on=["split", "learner"])["seconds"].sum()
    times = result.members["seconds"].sum() / alone if alone else math.nan
    return "" if math.isnan(times) else f", for {times:,.{int(times < 10)}f} times that model's fitting time"
