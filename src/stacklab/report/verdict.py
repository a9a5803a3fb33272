"""The verdict of a run: did the stack beat the best single model?"""

import math
import shlex
from collections import defaultdict

from stacklab.core.names import SELECT_BEST
from stacklab.report.change import Change
from stacklab.report.numbers import counted, decimals_for, listed, number
from stacklab.report.run_tables import share_of_splits
from stacklab.stats.best_single import best_learners, fitting_time_ratio, splits_needed, splits_worth_running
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
        f"model is {single}. No rows were kept for testing, so these may be a little optimistic. {_failures(result)}"
    ).strip()


def _evidence(result: RunResult, difference: PairedDifference) -> list[str]:
    stack, metric = result.manifest.headline, f"test {difference.metric.label}"
    if difference.n_splits == 0:
        return [f"No split gives both {stack} and {SELECT_BEST} a {metric}.", _failures(result)]
    if not math.isfinite(difference.mean_diff):
        return [f"The {metric} of {stack} or {SELECT_BEST} is infinite on some splits.", _failures(result)]
    change = Change(difference).beside("the best single model's")
    return [
        f"The {metric} of {stack} is {change}.",
        _uncertainty(result, difference),
        _undefined_splits(result, difference),
        _failures(result),
        _best_single_model(result),
        _fitting_time(result),
    ]


def _failures(result: RunResult) -> str:
    learners = defaultdict(list)
    for learner, count in result.failures.groupby("learner", sort=False)["split"].nunique().items():
        learners[count].append(str(learner))
    failed = [f"{listed(names)} failed on {share_of_splits(result, count)}" for count, names in learners.items()]
    left_out = "it" if result.failures["learner"].nunique() == 1 else "them"
    return f"{'; '.join(failed)}, so the stack and {SELECT_BEST} did without {left_out} there." if failed else ""


def _best_single_model(result: RunResult) -> str:
    learners = best_learners(result)["learner"]
    if learners.empty:
        return ""
    counts = learners.value_counts()
    how_often = f" on {counts.iloc[0]} of {len(learners)} splits" if len(learners) > 1 else ""
    return f"The best single model, {SELECT_BEST}, was {counts.index[0]}{how_often}."


def _fitting_time(result: RunResult) -> str:
    if math.isnan(ratio := fitting_time_ratio(result)):
        return ""
    decimals = 1 if ratio < 10 else 0
    return f"The stack took {ratio:,.{decimals}f} times as long to fit."


def _uncertainty(result: RunResult, difference: PairedDifference) -> str:
    """What the evidence leaves open, and what would settle it."""
    has_test_file = bool(result.config.get("data", {}).get("test"))
    if math.isnan(difference.ci_low):
        return "These test rows give no interval." if has_test_file else "This one split gives no interval. More would."
    is_tie = not (difference.ci_low or difference.ci_high)
    is_settled, advice = difference.outcome != "not shown" or is_tie, []
    if not is_settled and (largest := Change(difference).largest_gain):
        advice.append(f"A gain of up to {largest} is still possible.")
    if difference.basis == "rows":
        rows = counted(int(result.splits["n_test"].sum()), "test row")
        advice.append(f"The {rows} of one split compare these two fitted models, not the methods in general.")
        if not is_settled:
            advice.append(f"{'More test rows' if has_test_file else 'More splits or more rows'} could settle it.")
    elif is_tie:
        advice.append("The two tie on every split.")
    elif not is_settled:
        advice.append(_more_splits(result, difference))
    return " ".join(advice)


def _more_splits(result: RunResult, difference: PairedDifference) -> str:
    if needed := splits_needed(result, difference):
        return f"If the difference and its spread stay as they are, about {needed} splits would settle it."
    if worth_running := splits_worth_running(result, difference):
        count, saved = worth_running
        return f"More splits would help: {count} would narrow the interval by about {saved:.0%}."
    return "More splits would narrow the interval only a little, so it would take more rows to settle it."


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
