"""The charts of one run that have a row per method or learner."""

from dataclasses import replace

import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.core.names import SELECT_BEST
from stacklab.report.canvas import BLUE, GREEN, GREY, ORANGE
from stacklab.report.numbers import decimals_for, decimals_for_differences, number, with_interval
from stacklab.report.row_chart import ChartRow, RowChart, RowGroup
from stacklab.report.run_tables import coverage, gain_side, ranked_summary, rivals
from stacklab.stats.diagnostics import importance, members_are_trials, seconds_by_learner
from stacklab.stats.paired import PairedDifference, contributions, headline_against
from stacklab.stats.scores import Cell, cell_of, metric_of_run
from stacklab.stats.weights import learner_weights, member_weights
from stacklab.storage.tables import RunResult

KIND_COLOURS = {"stack": BLUE, "baseline": ORANGE, "learner": GREY}
_OUTCOME_COLOURS = {"better": GREEN, "worse": ORANGE, "not shown": GREY}
_MOST_MEMBERS = 15


def scores_chart(result: RunResult) -> RowChart:
    metric, kinds = metric_of_run(result), ranked_summary(result)["kind"]
    cells = {method: cell_of(result, method, metric) for method in kinds.index}
    return RowChart([score_group(cells, kinds.map(KIND_COLOURS).to_dict(), metric)], bold=result.manifest.headline)


def score_group(
    cells: dict[str, Cell], colours: dict[str, str], metric: Metric, title: str = "", digits: int | None = None
) -> RowGroup:
    """A row of test scores for each name."""
    decimals = decimals_for(cell.scores.mean() for cell in cells.values()) if digits is None else digits
    rows = []
    for name, cell in cells.items():
        low, high = cell.interval(metric)
        text = with_interval(cell.scores.mean(), low, high, decimals) + coverage(cell)
        rows.append(ChartRow(name, cell.scores, colours[name], text, (low, high)))
    axis_title = f"test {metric.label} ({'higher' if metric.higher_is_better else 'lower'} is better)"
    return RowGroup(rows, axis_title, title, zero_line=False, crop_wild_values=True)


def differences_chart(result: RunResult) -> RowChart:
    metric, stack = metric_of_run(result), result.manifest.headline
    title = f"test {metric.label} of {stack} minus the method's ({gain_side(metric)} favours the stack)"
    compared = {name: headline_against(result, name) for name in rivals(result)}
    return RowChart([difference_group(compared, title)], bold=SELECT_BEST)


def contributions_chart(result: RunResult) -> RowChart | None:
    metric, changes = metric_of_run(result), contributions(result)
    title = f"test {metric.label} with the learner minus without it ({gain_side(metric)}: the learner helps)"
    # One learner often adds far more than the rest, and it is the one to see.
    return RowChart([replace(difference_group(changes, title), crop_wild_values=False)]) if changes else None


def difference_group(
    compared: dict[str, PairedDifference], axis_title: str, title: str = "", digits: int | None = None
) -> RowGroup:
    """A row of paired differences for each name, coloured by what they show."""
    decimals = decimals_for_differences((test.mean_diff, test.ci_low, test.ci_high) for test in compared.values())
    decimals = decimals if digits is None else digits
    rows = []
    for name, test in compared.items():
        text = with_interval(test.mean_diff, test.ci_low, test.ci_high, decimals, signed=True)
        rows.append(ChartRow(name, test.by_split, _OUTCOME_COLOURS[test.outcome], text, (test.ci_low, test.ci_high)))
    return RowGroup(rows, axis_title, title, crop_wild_values=True)


def weights_chart(result: RunResult) -> RowChart | None:
    by_learner = learner_weights(result).pivot(index="split", columns="learner", values="weight")
    if by_learner.empty:
        return None
    weights = member_weights(result)
    by_member = weights.pivot(index="split", columns="member", values="weight")[weights["member"].unique()]
    axis_title = f"weight in {result.manifest.headline}"
    if set(by_member.columns) == set(by_learner.columns):
        return RowChart([_weight_group(by_learner, axis_title)])
    scope = ""
    if members_are_trials(result) and len(by_member) > 1:
        split = result.splits["split"].iloc[0]
        by_member = by_member.loc[[split]].dropna(axis="columns")
        scope = f" on split {split} (each split has its own trials)"
    learners = _weight_group(by_learner, axis_title, "Learners, summed over their members")
    return RowChart([learners, _heaviest_inputs(by_member.fillna(0), axis_title, scope)])


def _heaviest_inputs(weights: pd.DataFrame, axis_title: str, scope: str) -> RowGroup:
    sizes = weights.abs().mean()
    if len(sizes) <= _MOST_MEMBERS:
        return _weight_group(weights, axis_title, f"Each input of the meta-learner{scope}")
    heaviest = sizes[sizes > 0].nlargest(_MOST_MEMBERS).index
    title = f"The {len(heaviest)} heaviest of the meta-learner's {len(sizes)} inputs{scope}"
    return _weight_group(weights[heaviest], axis_title, title)


def _weight_group(weights: pd.DataFrame, axis_title: str, title: str = "") -> RowGroup:
    means = weights.mean().round(3).sort_values(ascending=False, kind="stable")
    rows = [ChartRow(name, weights[name], BLUE, number(mean, 3)) for name, mean in means.items()]
    return RowGroup(rows, axis_title, title)


def importance_chart(result: RunResult) -> RowChart:
    """The columns that the headline relies on most, and the same ones for `select_best`."""
    headline, groups = result.manifest.headline, []
    axis_title = f"how much worse the test {metric_of_run(result).label} gets"
    ranked = importance(result, headline)
    decimals, shown = decimals_for([ranked.mean().abs().max()], digits=3), ranked.columns[:_MOST_MEMBERS]
    scope = f": the first {len(shown)} of {ranked.shape[1]:,} columns" if len(shown) < ranked.shape[1] else ""
    for method, colour in ((headline, BLUE), (SELECT_BEST, ORANGE)):
        table = importance(result, method)[shown]
        rows = [ChartRow(name, own, colour, number(own.mean(), decimals)) for name, own in table.items()]
        groups.append(RowGroup(rows, axis_title, method + scope))
    return RowChart(groups)


def time_chart(result: RunResult) -> RowChart | None:
    if result.members.empty:
        return None
    seconds = seconds_by_learner(result)
    shares = (seconds.sum() / seconds.sum().sum()).fillna(0)
    rows = [ChartRow(name, own, GREY, f"{own.mean():.2f} s ({shares[name]:.0%})") for name, own in seconds.items()]
    return RowChart([RowGroup(rows, "seconds per split")])
