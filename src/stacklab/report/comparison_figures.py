"""The charts of a comparison of runs."""

import math
import string
from collections import defaultdict
from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from stacklab.report.canvas import GREY, INK, add_axes, new_figure, widest
from stacklab.report.comparison_notes import whose_baseline
from stacklab.report.row_chart import ChartRow, RowChart, RowGroup
from stacklab.report.row_figure import name_in_lines, write_lines
from stacklab.report.run_tables import gain_side
from stacklab.report.score_figures import KIND_COLOURS, difference_group, score_group
from stacklab.stats.comparison import Comparison
from stacklab.stats.paired import PairedDifference

_AXIS_LENGTH, _OVERHANG, _ABOVE_THE_AXIS = 380, 32, 40
_BAR_GAP, _NAME_GAP = 8, 28
_TWO_SIDES = 500
"""A narrower diagram has all its names on the left."""


def scores_chart(comparison: Comparison, digits: int | None = None) -> RowChart | None:
    groups = [
        score_group(cells, _colours(comparison), metric, dataset, digits)
        for dataset, metric in comparison.metrics.items()
        if (cells := comparison.cells_on(dataset))
    ]
    return RowChart(groups) if groups else None


def differences_chart(comparison: Comparison, digits: int | None = None) -> RowChart | None:
    """The colours follow the adjusted p-values, as the conclusion does."""
    panels: dict[tuple[str, str], dict[str, PairedDifference]] = defaultdict(dict)
    for pair in comparison.paired:
        panels[pair.dataset, pair.baseline][pair.method] = replace(pair.difference, p_value=comparison.p_holm(pair))
    groups = []
    for (dataset, baseline), differences in panels.items():
        metric = comparison.metrics[dataset]
        axis_title = f"difference in test {metric.label} ({gain_side(metric)} is better)"
        title = f"{dataset}: against {whose_baseline(comparison, baseline)}"
        groups.append(difference_group(differences, axis_title, title, digits))
    return RowChart(groups) if groups else None


def ranks_chart(comparison: Comparison) -> RowChart | None:
    """Each mean rank, with a letter for each group that the tests cannot tell apart."""
    if (ranking := comparison.ranking) is None:
        return None
    colours, rows = _colours(comparison), []
    for name, rank in ranking.mean_ranks.items():
        letters = [_letter(place) for place, group in enumerate(ranking.groups) if name in group]
        rows.append(ChartRow(name, pd.Series([rank]), colours[name], " ".join([f"{rank:.2f}", *letters])))
    return RowChart([RowGroup(rows, "mean rank (1 is best)", zero_line=False)])


def critical_difference_figure(comparison: Comparison, width: float | None = None) -> Figure | None:
    """Mean ranks on an axis, with a bar through the columns of each group that the tests cannot tell apart."""
    if (ranking := comparison.ranking) is None:
        return None
    ranks, colours = ranking.mean_ranks, _colours(comparison)
    count, top, sides = len(ranks), 26 + _BAR_GAP * len(ranking.groups), 1 if width and width < _TWO_SIDES else 2
    half = math.ceil(count / sides)
    names = {name: name_in_lines(name, width and 0.7 / sides * width - _OVERHANG - 10) for name in ranks.index}
    margin = widest(line for lines in names.values() for line in lines) + _OVERHANG + 10
    right = margin if sides == 2 else 10
    across, height = _AXIS_LENGTH if width is None else width - margin - right, top + _NAME_GAP * (half - 0.4)
    listed = "; ".join(f"{name} {rank:.2f}" for name, rank in ranks.items())
    figure = new_figure(margin + across + right, _ABOVE_THE_AXIS + height, f"Diagram of mean ranks: {listed}.")
    axes, pixel = add_axes(figure, margin, _ABOVE_THE_AXIS, across, height), (count - 1) / across
    axes.set(xlim=(1, count), ylim=(height, 0), xticks=range(1, count + 1, math.ceil(18 * count / across)))
    axes.set(yticks=[], frame_on=False)
    axes.tick_params(top=True, labeltop=True, bottom=False, labelbottom=False, gridOn=False, color=INK)
    axes.plot([1, count], [0, 0], color=INK, lw=0.75, clip_on=False)
    axes.text((1 + count) / 2, -26, "mean rank", ha="center")
    for place, (name, rank) in enumerate(ranks.items()):
        end, step, outer, inner = (1, -pixel, "right", "left") if place < half else (count, pixel, "left", "right")
        x, y = end + _OVERHANG * step, top + _NAME_GAP * (place if place < half else count - 1 - place)
        axes.plot([rank, rank, x], [0, y, y], "o-", color=colours[name], lw=0.9, ms=4, markevery=[0], clip_on=False)
        write_lines(axes, x + 6 * step, y, names[name], 12, ha=outer, va="center")
        axes.text(x - 2 * step, y - 3, f"{rank:.2f}", ha=inner, color=GREY, size=8.5)
    for place, group in enumerate(ranking.groups):
        axes.plot(ranks[group], [13 + _BAR_GAP * place] * len(group), "o-", color=INK, lw=2, ms=4.5, clip_on=False)
    return figure


def _letter(place: int) -> str:
    again, letter = divmod(place, len(string.ascii_lowercase))
    return string.ascii_lowercase[letter] + (str(again + 1) if again else "")


def _colours(comparison: Comparison) -> dict[str, str]:
    return {column.name: KIND_COLOURS["baseline" if column.is_baseline else "stack"] for column in comparison.columns}
