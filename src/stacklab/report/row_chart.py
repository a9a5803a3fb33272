"""A named row for each method or learner: a dot for each split, the mean, and its interval.

A page lays the chart out as HTML, which fits any width. `row_figure` draws it for a file.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from stacklab.report.numbers import number
from stacklab.report.table import one_line

_MOST_DOTS = 100
_WILD = 10
_LONG_TICK = 6


class Dot(NamedTuple):
    value: float
    height: float
    """From -1 to 1. Each split keeps its own in every row, so that equal values do not hide one another."""
    hint: str


@dataclass(frozen=True)
class ChartRow:
    """`name` is printed before the marks, and `text` after them."""

    name: str
    values: pd.Series
    colour: str
    text: str
    interval: tuple[float, float] = (np.nan, np.nan)

    @property
    def mean(self) -> float:
        return self.values.mean()

    @property
    def dots(self) -> list[Dot]:
        values = self.values.dropna().head(_MOST_DOTS)
        return [
            Dot(value, height, one_line(f"{self.name}, split {name}: {number(value)}"))
            for (name, value), height in zip(values.items(), np.linspace(-1, 1, len(values)), strict=True)
            if len(values) > 1
        ]


@dataclass(frozen=True)
class RowGroup:
    """Rows that share an axis."""

    rows: list[ChartRow]
    axis_title: str
    title: str = ""
    zero_line: bool = True
    crop_wild_values: bool = False
    """Keeps one diverged model from squeezing all the others onto a point."""

    @cached_property
    def limits(self) -> tuple[float, float]:
        values = np.array([value for row in self.rows for value in (*row.values, *row.interval)], dtype=float)
        values = values[np.isfinite(values)]
        if self.crop_wild_values and len(self.rows) > 2 and values.any():
            values = values[abs(values) <= _WILD * np.quantile(abs(values[values != 0]), 0.6, method="lower")]
        values = np.append(values, 0) if self.zero_line or not len(values) else values
        low, high = float(values.min()), float(values.max())
        margin = (abs(high) or 1) / 10 if math.isclose(low, high, rel_tol=1e-9) else 0.04 * (high - low)
        return low - margin, high + margin

    @cached_property
    def ticks(self) -> dict[float, str]:
        """Long labels get fewer ticks."""
        ticks = self._ticks(6)
        return ticks if all(len(label) <= _LONG_TICK for label in ticks.values()) else self._ticks(3)

    def shows(self, value: float) -> bool:
        return self.limits[0] <= value <= self.limits[1]

    def place(self, value: float) -> float:
        """In percent of the axis. A value beyond it is put at its end."""
        low, high = self.limits
        return round(100 * (min(max(value, low), high) - low) / (high - low), 2)

    def ends_passed(self, row: ChartRow) -> tuple[bool, bool]:
        """Whether the row has a value below the axis, and whether it has one above."""
        values = np.array([*row.values, *row.interval], dtype=float)
        return bool((values < self.limits[0]).any()), bool((values > self.limits[1]).any())

    @property
    def description(self) -> str:
        values = "; ".join(f"{row.name} {row.text}" for row in self.rows)
        return f"Dot plot of {', '.join(filter(None, [self.axis_title, self.title]))}: {values}."

    def _ticks(self, most: int) -> dict[float, str]:
        values = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(*self.limits)
        return {float(value): f"{value:z.10g}".replace("-", "−") for value in values if self.shows(value)}


@dataclass(frozen=True)
class RowChart:
    """Groups one below another. The row named `bold` stands out."""

    groups: list[RowGroup]
    bold: str = ""
    template: ClassVar = "row_chart.html"
