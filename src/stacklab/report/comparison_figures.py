"""The figures of a comparison of runs."""

import math
from collections import defaultdict

from matplotlib.figure import Figure

from stacklab.report.canvas import GREY, INK, add_axes, fitted, new_figure, shortened, widest
from stacklab.report.row_chart import row_chart
from stacklab.report.run_tables import gain_side
from stacklab.report.score_figures import KIND_COLOURS, difference_group, score_group
from stacklab.stats.comparison import Comparison
from stacklab.stats.paired import PairedDifference

_AXIS_LENGTH, _OVERHANG = 380, 36
_BAR_GAP, _NAME_GAP = 8, 21


def scores_figure(comparison: Comparison, width: float | None = None, digits: int | None = None) -> Figure | None:
    groups = [
        score_group(cells, _colours(comparison), metric, dataset, digits)
        for dataset, metric in comparison.metrics.items()
        if (cells := comparison.cells_on(dataset))
    ]
    return row_chart(*groups, width=width) if groups else None


def differences_figure(comparison: Comparison, width: float | None = None, digits: int | None = None) -> Figure | None:
    panels: dict[tuple[str, str], dict[str, PairedDifference]] = defaultdict(dict)
    for pair in comparison.paired:
        panels[pair.dataset, pair.baseline][pair.method] = pair.difference
    groups = []
    for (dataset, baseline), differences in panels.items():
        metric = comparison.metrics[dataset]
        axis_title = f"difference in test {metric.label} ({gain_side(metric)} is better)"
        groups.append(difference_group(differences, axis_title, f"{dataset}: against {baseline}", digits))
    return row_chart(*groups, width=width) if groups else None


def critical_difference_figure(comparison: Comparison, width: float | None = None) -> Figure | None:
    """Demšar's diagram: mean ranks on an axis, with bars under the methods that cannot be told apart."""
    if (ranking := comparison.ranking) is None:
        return None
    ranks, length, colours = ranking.mean_ranks, ranking.critical_difference, _colours(comparison)
    count, half, top = len(ranks), math.ceil(len(ranks) / 2), 26 + _BAR_GAP * len(ranking.groups)
    names = {
        name: shortened(name) if width is None else fitted(name, 0.4 * width - _OVERHANG - 10) for name in ranks.index
    }
    margin, height = widest(names.values()) + _OVERHANG + 10, top + _NAME_GAP * half
    across = _AXIS_LENGTH if width is None else width - 2 * margin
    listed = "; ".join(f"{name} {rank:.2f}" for name, rank in ranks.items())
    figure = new_figure(across + 2 * margin, 62 + height, f"Critical-difference diagram of mean ranks: {listed}.")
    axes = add_axes(figure, margin, 62, across, height)
    # With few datasets the critical difference is longer than the whole range of ranks, and must still fit.
    pixel = max(count - 1, length) / across
    axes.set(xlim=(1, 1 + pixel * across), ylim=(height, 0), xticks=range(1, count + 1, math.ceil(24 * count / across)))
    axes.set(yticks=[], frame_on=False)
    axes.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, gridOn=False, color=INK)
    axes.plot([1, count], [0, 0], color=INK, lw=0.75, clip_on=False)
    axes.plot([1, 1 + length], [-39, -39], "|-", color=INK, lw=0.75, mew=0.75, clip_on=False)
    axes.text(1 + length / 2, -47, f"CD = {length:.2f}", ha="center")
    for place, (name, rank) in enumerate(ranks.items()):
        end, step, outer, inner = (1, -pixel, "right", "left") if place < half else (count, pixel, "left", "right")
        x, y = end + _OVERHANG * step, top + _NAME_GAP * min(place, count - 1 - place)
        axes.plot([rank, rank, x], [0, y, y], "o-", color=colours[name], lw=0.9, ms=4, markevery=[0], clip_on=False)
        axes.text(x + 6 * step, y, names[name], ha=outer, va="center_baseline")
        axes.text(x - 2 * step, y - 3, f"{rank:.2f}", ha=inner, color=GREY, size=8.5)
    for place, group in enumerate(ranking.groups):
        ends = [ranks[group[0]] - 4 * pixel, ranks[group[-1]] + 4 * pixel]
        axes.plot(ends, [13 + _BAR_GAP * place] * 2, color=INK, lw=2.6, clip_on=False)
    return figure


def _colours(comparison: Comparison) -> dict[str, str]:
    return {column.name: KIND_COLOURS["baseline" if column.is_baseline else "stack"] for column in comparison.columns}
