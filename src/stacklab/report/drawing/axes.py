"""From values to positions on the page, and the axes that show how."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from stacklab.report.drawing.marks import (
    FAINT,
    GREY,
    SMALL_FONT_SIZE,
    Label,
    Line,
    Mark,
    Point,
    widest,
    with_minus_signs,
)

_MARGIN = 0.04
_PIXELS_PER_TICK = 60


@dataclass(frozen=True)
class Scale:
    """Maps `low` to the position `start` and `high` to `end`. Values beyond them stop at the ends."""

    low: float
    high: float
    start: float
    end: float
    whole_ticks: bool = False

    def __call__(self, value: float) -> float:
        share = (min(max(value, self.low), self.high) - self.low) / (self.high - self.low)
        return self.start + share * (self.end - self.start)

    @property
    def middle(self) -> float:
        return (self.start + self.end) / 2

    def ticks(self) -> dict[float, str]:
        """Round values, with their text."""
        rough = (self.high - self.low) / max(4, abs(self.end - self.start) / _PIXELS_PER_TICK)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.8)
        step = max(step, 1) if self.whole_ticks else step
        values = [step * count for count in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        return {value: _tick_text(value, step) for value in values}


def _tick_text(value: float, step: float) -> str:
    decimals = max(0, -math.floor(math.log10(step)))
    text = f"{value:.{decimals}f}" if 1e-5 <= step < 1e5 else f"{value:.4g}"
    return with_minus_signs(text)


def extent(values: Iterable[float]) -> tuple[float, float]:
    """A range with room for every finite value, even if they are all the same."""
    finite = [value for value in values if math.isfinite(value)] or [0.0]
    low, high = min(finite), max(finite)
    margin = (abs(high) or 1) / 10 if math.isclose(low, high) else _MARGIN * (high - low)
    return low - margin, high + margin


def x_axis(x: Scale, top: float, bottom: float, title: str) -> list[Mark]:
    """Grid lines from `top` to `bottom`, and below them the axis, which takes 42 pixels."""
    marks: list[Mark] = []
    for value, text in x.ticks().items():
        marks.append(Line([(x(value), top), (x(value), bottom)], FAINT))
        marks.append(Line([(x(value), bottom), (x(value), bottom + 4)], GREY))
        marks.append(Label(x(value), bottom + 13, text, size=SMALL_FONT_SIZE))
    return [*marks, Line([(x.start, bottom), (x.end, bottom)], GREY), Label(x.middle, bottom + 32, title)]


@dataclass(frozen=True)
class Panel:
    """A plot of y against x."""

    x: Scale
    y: Scale

    def points(self, x: np.ndarray, y: np.ndarray) -> list[Point]:
        return [(self.x(a), self.y(b)) for a, b in zip(x, y, strict=True) if math.isfinite(a) and math.isfinite(b)]

    def frame(self, title: str, x_title: str, y_title: str) -> list[Mark]:
        left, right, top, bottom = self.x.start, self.x.end, self.y.end, self.y.start
        ticks = self.y.ticks()
        marks: list[Mark] = []
        for value, text in ticks.items():
            marks.append(Line([(left, self.y(value)), (right, self.y(value))], FAINT))
            marks.append(Label(left - 6, self.y(value), text, "end", size=SMALL_FONT_SIZE))
        return [
            *marks,
            *x_axis(self.x, top, bottom, x_title),
            Line([(left, top), (left, bottom)], GREY),
            Label(left - 16 - widest(ticks.values()) * 0.85, self.y.middle, y_title, angle=90),
            Label(self.x.middle, top - 13, title, bold=True),
        ]

    def diagonal(self) -> Line:
        return Line([(self.x.start, self.y.start), (self.x.end, self.y.end)], GREY, dashed=True)
