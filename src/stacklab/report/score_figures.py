"""The figures of one run that have a row per method or learner."""

from dataclasses import replace

import pandas as pd

from stacklab.core.names import SELECT_BEST
from stacklab.report.drawing.marks import BLUE, GREEN, GREY, ORANGE
from stacklab.report.drawing.row_chart import Row, RowGroup, row_chart
from stacklab.report.html import Figure
from stacklab.report.run_tables import coverage, direction, gain_side, metric_label, ranked_summary, rivals
from stacklab.stats.contributions import contributions
from stacklab.stats.diagnostics import members_are_trials, seconds_by_learner
from stacklab.stats.numbers import decimals_for, decimals_for_differences, number, with_interval
from stacklab.stats.paired import PairedDifference, paired_difference
from stacklab.stats.scores import on_test_rows, scores_by_split
from stacklab.stats.weights import has_weights_per_class, learner_weights, member_weights
from stacklab.storage.tables import RunResult

KIND_COLOURS = {"stack": BLUE, "baseline": ORANGE, "learner": GREY}
DOTS_AND_BARS = "Small dots are splits, the large dot is their mean, and the bar is its 95% interval."
_OUTCOME_COLOURS = {"better": GREEN, "worse": ORANGE, "not shown": GREY}
_MOST_MEMBERS = 15


def scores_figure(result: RunResult) -> Figure:
    metric = on_test_rows(result.manifest.metric)
    scores, summary = scores_by_split(result.scores, metric), ranked_summary(result)
    decimals = decimals_for(summary["mean"])
    rows = [
        Row(
            method,
            scores[method],
            KIND_COLOURS[row["kind"]],
            with_interval(row["mean"], row["ci_low"], row["ci_high"], decimals)
            + coverage(row["n_splits"], len(result.splits)),
            (row["ci_low"], row["ci_high"]),
            bold=method == result.manifest.headline,
        )
        for method, row in summary.iterrows()
    ]
    group = RowGroup(rows, f"{metric_label(metric)} ({direction(metric)})", crop_wild_values=True)
    caption = f"Stacks are blue, baselines orange and learners grey. {_key(result)}"
    return Figure(row_chart(group), caption)


def differences_figure(result: RunResult) -> Figure:
    manifest = result.manifest
    metric = on_test_rows(manifest.metric)
    compared = {
        name: paired_difference(
            result.scores, result.splits, manifest.independent_splits, manifest.headline, name, metric
        )
        for name in rivals(result)
    }
    title = f"{metric_label(metric)} of {manifest.headline} minus the method's ({gain_side(metric)} favours the stack)"
    group = difference_group(compared, title, bold=SELECT_BEST)
    colours = "Green: the stack is better. Orange: it is worse. Grey: no difference is shown. "
    return Figure(row_chart(group), f"{colours if len(result.splits) > 1 else ''}{_key(result)}")


def contributions_figure(result: RunResult) -> Figure | None:
    changes = contributions(result)
    if not changes:
        return None
    metric = on_test_rows(result.manifest.metric)
    title = f"{metric_label(metric)} with the learner minus without it ({gain_side(metric)}: the learner helps)"
    caption = (
        "The meta-learner is fitted again on the stored predictions of the other learners. "
        f"Two learners that err alike can each add little, though the stack needs one of them. {_key(result)}"
    )
    # One learner often adds far more than the rest, and it is the one to see.
    return Figure(row_chart(replace(difference_group(changes, title), crop_wild_values=False)), caption)


def difference_group(
    compared: dict[str, PairedDifference], axis_title: str, title: str = "", bold: str = ""
) -> RowGroup:
    tests = compared.values()
    decimals = decimals_for_differences(
        (test.mean_diff for test in tests), (test.ci_low for test in tests), (test.ci_high for test in tests)
    )
    rows = [
        Row(
            name,
            test.by_split,
            _OUTCOME_COLOURS[test.outcome],
            with_interval(test.mean_diff, test.ci_low, test.ci_high, decimals, signed=True),
            (test.ci_low, test.ci_high),
            bold=name == bold,
        )
        for name, test in compared.items()
    ]
    return RowGroup(rows, axis_title, title, zero_line=True, crop_wild_values=True)


def weights_figure(result: RunResult) -> Figure | None:
    by_learner = learner_weights(result).pivot(index="split", columns="learner", values="weight")
    if by_learner.empty:
        return None
    weights = member_weights(result)
    by_member = weights.pivot(index="split", columns="member", values="weight")[weights["member"].unique()]
    axis_title = f"weight in {result.manifest.headline}"
    caption = "Small dots are splits and the large dot is their mean. " if len(by_learner) > 1 else ""
    if has_weights_per_class(result):
        caption += "This is the weight that a class gives to a member's probability of it, averaged over the classes. "
    if set(by_member.columns) == set(by_learner.columns):
        return Figure(row_chart(_weight_group(by_learner, axis_title)), caption)
    scope = ""
    if members_are_trials(result) and len(by_member) > 1:
        split = result.splits["split"].iloc[0]
        by_member, scope = by_member.loc[[split]].dropna(axis="columns"), f" on split {split}"
        caption += "Each split has its own trials, so the members are those of one split."
    learners = _weight_group(by_learner, axis_title, "Learners, summed over their members")
    return Figure(row_chart(learners, _heaviest_inputs(by_member.fillna(0), axis_title, scope)), caption)


def _heaviest_inputs(weights: pd.DataFrame, axis_title: str, scope: str) -> RowGroup:
    sizes = weights.abs().mean()
    if len(sizes) <= _MOST_MEMBERS:
        return _weight_group(weights, axis_title, f"Each input of the meta-learner{scope}")
    heaviest = sizes[sizes > 0].nlargest(_MOST_MEMBERS).index
    title = f"The {len(heaviest)} heaviest of the meta-learner's {len(sizes)} inputs{scope}"
    return _weight_group(weights[heaviest], axis_title, title)


def _weight_group(weights: pd.DataFrame, axis_title: str, title: str = "") -> RowGroup:
    means = weights.mean().round(3).sort_values(ascending=False, kind="stable")
    rows = [Row(name, weights[name], BLUE, number(mean, 3)) for name, mean in means.items()]
    return RowGroup(rows, axis_title, title, zero_line=True)


def time_figure(result: RunResult) -> Figure | None:
    if result.members.empty:
        return None
    seconds = seconds_by_learner(result)
    shares = (seconds.sum() / seconds.sum().sum()).fillna(0)
    rows = [Row(name, own, GREY, f"{own.mean():.2f} s ({shares[name]:.0%})") for name, own in seconds.items()]
    caption = "Tuning and fitting, added up over the workers, with each learner's share of the total."
    return Figure(row_chart(RowGroup(rows, "seconds per split", zero_line=True)), caption)


def _key(result: RunResult) -> str:
    return DOTS_AND_BARS if len(result.splits) > 1 else "One split gives no interval."
