"""A named row per method or learner: a dot for each split, the mean, and its interval."""

import textwrap
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import CARETLEFT, CARETRIGHT

from stacklab.report.canvas import INK, STRIPE, add_axes, fitted, new_figure, shortened, widest
from stacklab.report.numbers import number
from stacklab.report.table import one_line

_WIDTH, _NARROWEST_PLOT = 760, 320
_TITLE_HEIGHT, _ROW_HEIGHT, _AXIS_HEIGHT = 24, 25, 46
_LONGEST_LINE = 50
_MOST_DOTS = 100
_WILD = 10


@dataclass(frozen=True)
class ChartRow:
    """`name` is printed on its left, and `text` on its right."""

    name: str
    by_split: pd.Series
    colour: str
    text: str
    interval: tuple[float, float] = (np.nan, np.nan)
    lines: list[str] | None = None
    """The name as it is printed, where room is short."""


@dataclass(frozen=True)
class RowGroup:
    """Rows that share an axis."""

    rows: list[ChartRow]
    axis_title: str
    title: str = ""
    zero_line: bool = True
    crop_wild_values: bool = False
    """Keeps one diverged model from squeezing all the others onto a point."""


def row_chart(*groups: RowGroup, bold: str = "", width: float | None = None) -> Figure:
    """Draw the groups one below another. The row named `bold` stands out. If `width` is given, it is exact."""
    description = " ".join(map(_description, groups))
    groups = groups if width is None else _squeezed(groups, width)
    rows = [row for group in groups for row in group.rows]
    left = widest(line for row in rows for line in row.lines or _lines(row.name)) + 20
    right = widest(row.text for row in rows) + 16
    titles = widest(shortened(title) for group in groups for title in (group.title, group.axis_title))
    plot = max(_WIDTH - left - right, _NARROWEST_PLOT, titles - 2 * min(left, right))
    plot = plot if width is None else width - left - right
    heights = [_TITLE_HEIGHT * bool(group.title) + _ROW_HEIGHT * len(group.rows) + _AXIS_HEIGHT for group in groups]
    figure = new_figure(left + plot + right, sum(heights), description)
    for group, bottom in zip(groups, np.cumsum(heights) - _AXIS_HEIGHT, strict=True):
        axes = add_axes(figure, left, bottom - _ROW_HEIGHT * len(group.rows), plot, _ROW_HEIGHT * len(group.rows))
        _draw_frame(axes, group, -left / plot, 1 + right / plot, bold)
        _draw_marks(axes, group)
    return figure


def _squeezed(groups: tuple[RowGroup, ...], width: float) -> tuple[RowGroup, ...]:
    """Fit the groups into a width without shrinking the text.

    Names get at most two fifths of the width. The numbers are left out if there is no room for them.
    """
    rows, room = [row for group in groups for row in group.rows], 0.4 * width
    has_numbers = min(widest(row.name for row in rows), room) + widest(row.text for row in rows) < 0.6 * width

    def squeezed(row: ChartRow) -> ChartRow:
        lines = _lines(row.name, len(fitted(row.name, room)))
        return replace(row, lines=[fitted(line, room) for line in lines], text=row.text * has_numbers)

    return tuple(
        replace(
            group,
            rows=list(map(squeezed, group.rows)),
            title=fitted(group.title, 0.9 * width),
            axis_title=fitted(group.axis_title, width),
        )
        for group in groups
    )


def _lines(name: str, longest: int = _LONGEST_LINE) -> list[str]:
    """Break a long name into two lines, to leave room for the plot."""
    name = shortened(name).strip()
    first = next(iter(textwrap.wrap(name, longest)), "")
    return [first] if first == name else [first, name.removeprefix(first).strip()]


def _description(group: RowGroup) -> str:
    values = "; ".join(f"{row.name} {row.text}" for row in group.rows)
    return f"Dot plot of {', '.join(filter(None, [group.axis_title, group.title]))}: {values}."


def _draw_frame(axes: Axes, group: RowGroup, start: float, end: float, bold: str) -> None:
    """`start` and `end` are the figure's edges, where the plot reaches from 0 to 1."""
    across, count = axes.get_yaxis_transform(), len(group.rows)
    axes.set(ylim=(count - 0.5, -0.5), xlabel=shortened(group.axis_title))
    if widest([shortened(group.axis_title)]) > axes.bbox.width * (1 + 2 * min(-start, end - 1)):
        axes.xaxis.label.set_x((start + end) / 2)
    axes.set_title(shortened(group.title), loc="left", x=start + 0.01)
    axes.locator_params(axis="x", nbins=min(8, max(2, axes.bbox.width // 50)), steps=[1, 2, 5, 10])
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    stripes = range(0, count, 2)
    axes.hlines(stripes, start, end, STRIPE, lw=0.75 * _ROW_HEIGHT, transform=across, clip_on=False, zorder=0)
    for y, row in enumerate(group.rows):
        look: dict = {
            "transform": across,
            "ha": "right",
            "va": "center",
            "weight": "bold" if row.name == bold else None,
        }
        axes.text(-0.02, y, "\n".join(row.lines or _lines(row.name)), linespacing=1.15, **look)
        axes.text(end - 0.01, y, row.text.replace("-", "−"), **look)


def _draw_marks(axes: Axes, group: RowGroup) -> None:
    low, high = axes.set_xlim(_limits(group))
    if group.zero_line:
        axes.axvline(0, color=INK, lw=0.75, zorder=1)
    dots, means = [], []
    for y, row in enumerate(group.rows):
        # Each split keeps its own height in every row, so that equal values do not hide one another.
        splits = row.by_split.dropna().head(_MOST_DOTS)
        for (split, value), height in zip(splits.items(), y + np.linspace(-0.24, 0.24, len(splits)), strict=True):
            if len(splits) > 1:
                dots.append((value, height, row.colour, f"{row.name}, split {split}: {number(value)}"))
        means.append((row.by_split.mean(), y, row.colour, row.text))
        values = np.array([*row.by_split, *row.interval])
        for edge, arrowhead, beyond in ((low, CARETLEFT, values < low), (high, CARETRIGHT, values > high)):
            if beyond.any():
                axes.plot(edge, y, marker=arrowhead, color=row.colour, mew=1, clip_on=False)
    starts, ends = np.clip([row.interval for row in group.rows], low, high).T
    axes.hlines(range(len(starts)), starts, ends, [row.colour for row in group.rows], lw=1.5)
    for marks, look in ((dots, {"s": 12, "alpha": 0.35, "lw": 0}), (means, {"s": 55, "ec": "white", "lw": 0.75})):
        if shown := [mark for mark in marks if low <= mark[0] <= high]:
            xs, ys, colours, hints = zip(*shown, strict=True)
            axes.scatter(xs, ys, color=colours, urls=list(map(one_line, hints)), zorder=3, **look)


def _limits(group: RowGroup) -> tuple[float, float]:
    values = np.array([value for row in group.rows for value in (*row.by_split, *row.interval)], dtype=float)
    values = values[np.isfinite(values)]
    if group.crop_wild_values and len(group.rows) > 2 and values.any():
        values = values[abs(values) <= _WILD * np.quantile(abs(values[values != 0]), 0.6, method="lower")]
    values = np.append(values, 0) if group.zero_line or not len(values) else values
    low, high = values.min(), values.max()
    margin = (abs(high) or 1) / 10 if np.isclose(low, high, rtol=1e-9, atol=0) else 0.04 * (high - low)
    return low - margin, high + margin
