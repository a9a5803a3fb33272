"""A chart of rows as a figure of a fixed size, for a paper."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import CARETLEFT, CARETRIGHT

from stacklab.report.canvas import INK, STRIPE, add_axes, fitted, new_figure, shortened, widest
from stacklab.report.row_chart import RowChart, RowGroup

_WIDTH, _NARROWEST_PLOT = 760, 320
_TITLE_HEIGHT, _ROW_HEIGHT, _AXIS_HEIGHT = 24, 25, 46
_WIDEST_LINE = 340


def row_figure(chart: RowChart, width: float | None = None) -> Figure:
    """If `width` is given, it is exact, and the text keeps its size.

    Names then get at most two fifths of the width, and the numbers are left out if there is no room for them.
    """
    groups, rows = chart.groups, [row for group in chart.groups for row in group.rows]
    names = {row.name: name_in_lines(row.name, width and 0.4 * width) for row in rows}
    left, right = widest(line for lines in names.values() for line in lines) + 20, widest(row.text for row in rows) + 16
    has_numbers = width is None or left + right < 0.6 * width + 36
    right = right if has_numbers else 16
    if width is None:
        titles = widest(shortened(title) for group in groups for title in (group.title, group.axis_title))
        width = max(_WIDTH, left + right + max(_NARROWEST_PLOT, titles - 2 * min(left, right)))
    plot = width - left - right
    heights = [_TITLE_HEIGHT * bool(group.title) + _ROW_HEIGHT * len(group.rows) + _AXIS_HEIGHT for group in groups]
    figure = new_figure(width, sum(heights), " ".join(group.description for group in groups))
    for group, bottom in zip(groups, np.cumsum(heights) - _AXIS_HEIGHT, strict=True):
        axes = add_axes(figure, left, bottom - _ROW_HEIGHT * len(group.rows), plot, _ROW_HEIGHT * len(group.rows))
        _draw_frame(axes, group, -left / plot, 1 + right / plot)
        for y, row in enumerate(group.rows):
            look: dict = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center"}
            look["weight"] = "bold" if row.name == chart.bold else None
            write_lines(axes, -0.02, y, names[row.name], 0.48, **look)
            axes.text(0.99 + right / plot, y, row.text.replace("-", "−") * has_numbers, **look)
        _draw_marks(axes, group)
    return figure


def name_in_lines(name: str, room: float | None = None) -> list[str]:
    """Break a long name into two lines, between its words if possible. With `room`, in pixels, each is cut to fit."""
    name = shortened(name).strip()
    if widest([name]) <= (room or _WIDEST_LINE):
        return [name]
    breaks = [found.end() for found in re.finditer(r"[ =,_](?=.)", name)] or [len(name) // 2]
    at = min(breaks, key=lambda place: max(place, len(name) - place))
    return [line if room is None else fitted(line, room) for line in (name[:at].strip(), name[at:].strip())]


def write_lines(axes: Axes, x: float, y: float, lines: list[str], line_height: float, **look: Any) -> None:
    """Each line is a text of its own, so that it stays aligned in whichever font the viewer has."""
    for place, line in enumerate(lines):
        axes.text(x, y + line_height * (place - (len(lines) - 1) / 2), line, **look)


def _draw_frame(axes: Axes, group: RowGroup, start: float, end: float) -> None:
    """`start` and `end` are the figure's edges, where the plot reaches from 0 to 1."""
    count, width = len(group.rows), axes.bbox.width * (end - start)
    axis_title = fitted(shortened(group.axis_title), width)
    axes.set(xlim=group.limits, ylim=(count - 0.5, -0.5), xlabel=axis_title)
    if widest([axis_title]) > axes.bbox.width * (1 + 2 * min(-start, end - 1)):
        axes.xaxis.label.set_x((start + end) / 2)
    axes.set_title(fitted(shortened(group.title), 0.9 * width), loc="left", x=start + 0.01)
    axes.locator_params(axis="x", nbins=min(8, max(2, axes.bbox.width // 50)), steps=[1, 2, 5, 10])
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    across = axes.get_yaxis_transform()
    axes.hlines(
        range(0, count, 2), start, end, STRIPE, lw=0.75 * _ROW_HEIGHT, transform=across, clip_on=False, zorder=0
    )


def _draw_marks(axes: Axes, group: RowGroup) -> None:
    if group.zero_line:
        axes.axvline(0, color=INK, lw=0.75, zorder=1)
    dots, means = [], []
    for y, row in enumerate(group.rows):
        dots += [(dot.value, y + 0.24 * dot.height, row.colour, dot.hint) for dot in row.dots]
        means.append((row.mean, y, row.colour, row.text))
        for edge, arrowhead, is_passed in zip(
            group.limits, (CARETLEFT, CARETRIGHT), group.ends_passed(row), strict=True
        ):
            if is_passed:
                axes.plot(edge, y, marker=arrowhead, color=row.colour, mew=1, clip_on=False)
    starts, ends = np.clip([row.interval for row in group.rows], *group.limits).T
    axes.hlines(range(len(starts)), starts, ends, [row.colour for row in group.rows], lw=1.5)
    for marks, look in ((dots, {"s": 12, "alpha": 0.35, "lw": 0}), (means, {"s": 55, "ec": "white", "lw": 0.75})):
        if shown := [mark for mark in marks if group.shows(mark[0])]:
            xs, ys, colours, hints = zip(*shown, strict=True)
            axes.scatter(xs, ys, color=colours, urls=list(hints), zorder=3, **look)
