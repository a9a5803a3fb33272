"""The verdict of a run: did the stack beat the best single model?"""

import math
import shlex

from stacklab.core.names import SELECT_BEST
from stacklab.report.change import Change
from stacklab.report.numbers import counted, decimals_for, number
from stacklab.stats.best_single import best_learners, fitting_time_ratio, splits_needed
from stacklab.stats.paired import Outcome, PairedDifference, headline_against
from stacklab.stats.scores import metric_of_run
from stacklab.storage.tables import RunResult

_ANSWERS: dict[Outcome, str] = {
    "better": "The stack is better than the best single model.",
    "worse": "The stack is worse than the best single model.",
    "not shown": "No clear gain from stacking.",
}


class Verdict(str):
    """A few sentences: the `answer`, and then the `evidence`. `outcome` is the answer for a program to read."""

    outcome: Outcome
    difference: PairedDifference

    @property
    def sentence(self) -> str:
        return str(self)

    @property
    def answer(self) -> str:
        return _ANSWERS[self.outcome]

    @property
    def evidence(self) -> str:
        return self.removeprefix(self.answer).strip()


def verdict(result: RunResult) -> Verdict:
    """Compare the headline stack with `select_best` on the run's test metric. The test is not adjusted."""
    difference = headline_against(result, SELECT_BEST)
    sentences = [_ANSWERS[difference.outcome], *_evidence(result, difference), _scope(result)]
    found = Verdict(" ".join(filter(None, sentences)))
    found.outcome, found.difference = difference.outcome, difference
    return found


def outcome(result: RunResult) -> str:
    """The verdict. A run that kept no rows for testing has none, and this gives its cross-validated score."""
    if result.side == "test":
        return verdict(result)
    metric = metric_of_run(result)
    scores = result.summary[result.summary["metric"] == f"cv_{metric.name}"].set_index("method")["mean"]
    if result.manifest.headline not in scores:
        return "This stack was fitted on all the rows, and its folds give no cross-validated score."
    ours, single = (number(scores[name], decimals_for(scores)) for name in (result.manifest.headline, SELECT_BEST))
    return (
        f"The cross-validated {metric.label} of {result.manifest.headline} is {ours}, and that of the best single "
        f"model is {single}. No rows were kept for testing, so these may be a little optimistic."
    )


def _evidence(result: RunResult, difference: PairedDifference) -> list[str]:
    stack, metric = result.manifest.headline, f"test {difference.metric.label}"
    if difference.n_splits == 0:
        return [f"No split gives both {stack} and {SELECT_BEST} a {metric}."]
    change = Change(difference).beside("the best single model's")
    return [
        f"The {metric} of {stack} is {change}.",
        _best_single_model(result),
        _fitting_time(result),
        _uncertainty(result, difference),
        _undefined_splits(result, difference),
    ]


def _best_single_model(result: RunResult) -> str:
    learners = best_learners(result)["learner"]
    if learners.empty:
        return ""
    counts = learners.value_counts()
    how_often = f" on {counts.iloc[0]} of {len(learners)} splits" if len(learners) > 1 else ""
    return f"That model, {SELECT_BEST}, was {counts.index[0]}{how_often}."


def _fitting_time(result: RunResult) -> str:
    if math.isnan(ratio := fitting_time_ratio(result)):
        return ""
    decimals = 1 if ratio < 10 else 0
    return f"The stack took {ratio:,.{decimals}f} times as long to fit."


def _uncertainty(result: RunResult, difference: PairedDifference) -> str:
    """What the evidence leaves open, and what would settle it."""
    if math.isnan(difference.ci_low):
        return "This one split gives no interval. More splits would."
    largest_gain = difference.ci_high if difference.metric.higher_is_better else -difference.ci_low
    ruled_out = f"A gain above {Change(difference).size(largest_gain)} is ruled out."
    is_clear, is_tie = difference.outcome != "not shown", not (difference.ci_low or difference.ci_high)
    if difference.basis == "rows":
        rows = counted(int(result.splits["n_test"].sum()), "test row")
        caveat = f"The {rows} of one split compare these two fitted models, not the methods in general."
        more = "More test rows" if result.config.get("data", {}).get("test") else "More splits or more rows"
        return caveat if is_clear or is_tie else f"{ruled_out} {caveat} {more} could settle it."
    if is_clear:
        return ""
    if is_tie:
        return "The two tie on every split, so any gain here is ruled out."
    if needed := splits_needed(result, difference):
        return f"{ruled_out} About {needed} splits could settle it."
    return f"{ruled_out} Only more rows could settle it, not more splits."


def _undefined_splits(result: RunResult, difference: PairedDifference) -> str:
    total, scored = len(result.splits), difference.n_splits
    if scored == total:
        return ""
    return (
        f"The test {difference.metric.label} is undefined on {total - scored} of {total} splits, "
        f"so this rests on the other {scored}."
    )


def _scope(result: RunResult) -> str:
    """If one patient or customer has several rows, say whether the scores are for known ones or for new ones."""
    if result.config.get("data", {}).get("test"):
        return ""
    if groups := result.config.get("data", {}).get("groups"):
        return f"The scores are for new values of '{groups}', which data.groups keeps apart from the known ones."
    if column := result.manifest.repeated_id:
        return (
            f"The scores are for new rows of known values of '{column}', since each can have rows on both sides of "
            f"a split. To score new values, set {shlex.quote(f'data.groups={column}')}."
        )
    return ""
