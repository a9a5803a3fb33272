"""The one comparison that a run exists for: has the stack earned its cost?"""

from dataclasses import dataclass

from stacklab.core.lookups import metric_of
from stacklab.core.names import SELECT_BEST
from stacklab.stats.numbers import counted, decimals_for_differences, interval, number
from stacklab.stats.paired import Outcome, PairedDifference, paired_difference
from stacklab.storage.tables import RunResult


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    sentence: str
    difference: PairedDifference


def verdict(result: RunResult) -> Verdict:
    """The headline stack against `select_best`, on the test rows and the run's metric, unadjusted."""
    manifest = result.manifest
    difference = paired_difference(
        result.scores, result.splits, manifest.independent_splits, manifest.headline, SELECT_BEST, manifest.metric
    )
    return Verdict(difference.outcome, _sentence(manifest.headline, difference), difference)


def _sentence(stack: str, difference: PairedDifference) -> str:
    metric = f"test {metric_of(difference.metric).label}"
    if difference.n_splits == 0:
        return f"A difference between {stack} and {SELECT_BEST} is not shown: no split gives both a {metric}."
    decimals = decimals_for_differences([difference.mean_diff], [difference.ci_low], [difference.ci_high])
    change = f"{metric} differs by {number(difference.mean_diff, decimals, signed=True)}"
    if difference.n_splits == 1:
        return (
            f"A difference between {stack} and {SELECT_BEST} is not shown: {change}, but one split gives no interval."
        )
    bounds = interval(difference.ci_low, difference.ci_high, decimals, signed=True)
    evidence = f"{change} (95% interval {bounds}), {_record(difference)}"
    if difference.outcome == "not shown":
        return f"A difference between {stack} and {SELECT_BEST} is not shown by these splits: {evidence}."
    return f"{stack} is {difference.outcome} than {SELECT_BEST}: {evidence}."


def _record(difference: PairedDifference) -> str:
    ties = f" with {counted(difference.ties, 'tie')}" if difference.ties else ""
    return f"winning {difference.wins} of {difference.n_splits} splits{ties}"
