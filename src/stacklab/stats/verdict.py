"""The one comparison that a run exists for: has the stack earned its cost?"""

from stacklab.core.names import SELECT_BEST
from stacklab.stats.numbers import counted, decimals_for_differences, interval, number
from stacklab.stats.paired import Outcome, PairedDifference, headline_against
from stacklab.storage.tables import RunResult


class Verdict(str):
    """The sentence that says whether the stack beat the best single model. `outcome` says it in a word."""

    outcome: Outcome
    difference: PairedDifference

    @property
    def sentence(self) -> str:
        return str(self)


def verdict(result: RunResult) -> Verdict:
    """The headline stack against `select_best`, on the test rows and the run's metric, unadjusted."""
    difference = headline_against(result, SELECT_BEST)
    found = Verdict(_sentence(result.manifest.headline, difference))
    found.outcome, found.difference = difference.outcome, difference
    return found


def _sentence(stack: str, difference: PairedDifference) -> str:
    metric = f"test {difference.metric.label}"
    not_shown = f"A difference between {stack} and {SELECT_BEST} is not shown"
    if difference.n_splits == 0:
        return f"{not_shown}: no split gives both a {metric}."
    decimals = decimals_for_differences([(difference.mean_diff, difference.ci_low, difference.ci_high)])
    change = f"{metric} differs by {number(difference.mean_diff, decimals, signed=True)}"
    if difference.n_splits == 1:
        return f"{not_shown}: {change}, but one split gives no interval."
    bounds = interval(difference.ci_low, difference.ci_high, decimals, signed=True)
    ties = f" with {counted(difference.ties, 'tie')}" if difference.ties else ""
    evidence = f"{change} (95% interval {bounds}), winning {difference.wins} of {difference.n_splits} splits{ties}"
    if difference.outcome == "not shown":
        return f"{not_shown} by these splits: {evidence}."
    return f"{stack} is {difference.outcome} than {SELECT_BEST}: {evidence}."
