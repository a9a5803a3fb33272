"""A named row per method or learner: a dot for each split, the mean, and its interval."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stacklab.report.drawing.axes import Scale, extent, x_axis
from stacklab.report.drawing.marks import (
    INK,
    STRIPE,
    WHITE,
    Area,
    Dots,
    Drawing,
    Label,
    Line,
    Mark,
    rectangle,
    shortened,
    widest,
    with_minus_signs,
)
from stacklab.stats.numbers import number

_WIDTH = 760
_NARROWEST_PLOT = 320
_ROW_HEIGHT = 25
_TITLE_HEIGHT = 22
_AXIS_HEIGHT = 50
_MOST_DOTS = 100
_WILD = 10


@dataclass(frozen=True)
class Row:
    name: str
    by_split: pd.Series
    colour: str
    text: str
    """Printed to the right of the row."""
    interval: tuple[float, float] = (math.nan, math.nan)
    bold: bool = False


@dataclass(frozen=True)
class RowGroup:
    """Rows that share an axis."""

    rows: list[Row]
    axis_title: str
    title: str = ""
    zero_line: bool = False
    crop_wild_values: bool = False
    """Keeps one diverged model from squeezing all the others onto a point."""


def row_chart(*groups: RowGroup) -> Drawing:
    """The groups one below another."""
    rows = [row for group in groups for row in group.rows]
    left = widest(shortened(row.name) for row in rows) + 16
    text_width = widest(with_minus_signs(row.text) for row in rows) + 16
    right = max(_WIDTH - text_width, left + _NARROWEST_PLOT)
    marks: list[Mark] = []
    top = 4
    for group in groups:
        if group.title:
            marks.append(Label(4, top + 8, shortened(group.title), "start", bold=True))
            top += _TITLE_HEIGHT
        marks += _group_marks(group, Scale(*_extent(group), left, right), top, right + text_width - 6)
        top += _ROW_HEIGHT * len(group.rows) + _AXIS_HEIGHT
    return Drawing(right + text_width, top - 6, marks)


def _extent(group: RowGroup) -> tuple[float, float]:
    values = np.array([value for row in group.rows for value in (*row.by_split, *row.interval)], dtype=float)
    values = values[np.isfinite(values)]
    if group.crop_wild_values and len(group.rows) > 2 and values.any():
        values = values[abs(values) <= _WILD * np.quantile(abs(values[values != 0]), 0.6, method="lower")]
    return extent([*values, 0] if group.zero_line else values)


def _group_marks(group: RowGroup, x: Scale, top: float, text_end: float) -> list[Mark]:
    bottom = top + _ROW_HEIGHT * len(group.rows)
    stripes = [top + _ROW_HEIGHT * position for position in range(0, len(group.rows), 2)]
    marks: list[Mark] = [Area(rectangle(0, y, text_end + 6, _ROW_HEIGHT), STRIPE) for y in stripes]
    marks += x_axis(x, top, bottom, group.axis_title)
    if group.zero_line:
        marks.append(Line([(x(0), top), (x(0), bottom)], INK))
    for position, row in enumerate(group.rows):
        y = top + _ROW_HEIGHT * (position + 0.5)
        marks.append(Label(x.start - 10, y, shortened(row.name), "end", bold=row.bold))
        marks.append(Label(text_end, y, with_minus_signs(row.text), "end", bold=row.bold))
        marks += _split_dots(row, x, y) + _mean_and_interval(row, x, y) + _off_scale_arrows(row, x, y)
    return marks


def _split_dots(row: Row, x: Scale, y: float) -> list[Mark]:
    values = row.by_split.dropna().head(_MOST_DOTS)
    # Each split keeps its own height in every row, so that equal values do not hide one another.
    return [
        Dots([(x(value), y + offset)], row.colour, 2.3, 0.35, f"{row.name}, split {split}: {number(value)}")
        for (split, value), offset in zip(values.items(), np.linspace(-6, 6, len(values)), strict=True)
        if len(values) > 1 and x.low <= value <= x.high
    ]


def _mean_and_interval(row: Row, x: Scale, y: float) -> list[Mark]:
    marks: list[Mark] = []
    if not np.isnan(row.interval).any():
        marks.append(Line([(x(end), y) for end in row.interval], row.colour, 2))
    if x.low <= (mean := row.by_split.mean()) <= x.high:
        marks += [Dots([(x(mean), y)], WHITE, 5.4), Dots([(x(mean), y)], row.colour, 4.4, hint=row.text)]
    return marks


def _off_scale_arrows(row: Row, x: Scale, y: float) -> list[Mark]:
    values = np.array([*row.by_split, *row.interval], dtype=float)
    ends = [(x.start, 6, (values < x.low).any()), (x.end, -6, (values > x.high).any())]
    return [Line([(tip + back, y - 5), (tip, y), (tip + back, y + 5)], row.colour, 2) for tip, back, off in ends if off]
