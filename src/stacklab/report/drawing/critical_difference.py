"""Demšar's diagram: mean ranks on an axis, with bars under the methods that cannot be told apart."""

import math

from stacklab.report.drawing.axes import Scale
from stacklab.report.drawing.marks import (
    GREY,
    INK,
    SMALL_FONT_SIZE,
    Dots,
    Drawing,
    Label,
    Line,
    Mark,
    shortened,
    widest,
)
from stacklab.stats.ranking import Ranking

_AXIS_LENGTH = 380
_AXIS_Y = 62
_BAR_GAP = 8
_NAME_GAP = 21
_OVERHANG = 34
_MOST_TICK_LABELS = 16


def critical_difference_diagram(ranking: Ranking, colours: dict[str, str]) -> Drawing:
    ranks, groups = ranking.mean_ranks, ranking.groups
    half = math.ceil(len(ranks) / 2)
    better, worse = list(ranks.index[:half]), list(ranks.index[half:][::-1])
    left = widest(map(shortened, better)) + _OVERHANG + 10
    # With few datasets the critical difference is longer than the whole range of ranks, and must still fit.
    x = Scale(1, max(len(ranks), 1 + ranking.critical_difference), left, left + _AXIS_LENGTH)
    top = _AXIS_Y + 26 + _BAR_GAP * len(groups)
    marks = _ruler(x, ranking.critical_difference) + _axis(x, len(ranks))
    for names, edge in ((better, left - _OVERHANG), (worse, x(len(ranks)) + _OVERHANG)):
        for place, name in enumerate(names):
            marks += _pointer(name, ranks[name], x, (edge, top + _NAME_GAP * place), colours[name])
    for place, group in enumerate(groups):
        y = _AXIS_Y + 13 + _BAR_GAP * place
        marks.append(Line([(x(ranks[group[0]]) - 4, y), (x(ranks[group[-1]]) + 4, y)], INK, 3.5))
    width = max(x.end, x(len(ranks)) + _OVERHANG + widest(map(shortened, worse))) + 10
    return Drawing(width, top + _NAME_GAP * half - 8, marks)


def _ruler(x: Scale, length: float) -> list[Mark]:
    start, end = x(1), x(1 + length)
    ends: list[Mark] = [Line([(position, 19), (position, 27)]) for position in (start, end)]
    return [*ends, Line([(start, 23), (end, 23)]), Label((start + end) / 2, 10, f"CD = {length:.2f}")]


def _axis(x: Scale, count: int) -> list[Mark]:
    marks: list[Mark] = [Line([(x(1), _AXIS_Y), (x(count), _AXIS_Y)])]
    marks += [Line([(x(rank), _AXIS_Y - 6), (x(rank), _AXIS_Y)]) for rank in range(1, count + 1)]
    labelled = range(1, count + 1, math.ceil(count / _MOST_TICK_LABELS))
    return marks + [Label(x(rank), _AXIS_Y - 16, str(rank)) for rank in labelled]


def _pointer(name: str, rank: float, x: Scale, end: tuple[float, float], colour: str) -> list[Mark]:
    edge, y = end
    on_left = edge < x.start
    outwards = -1 if on_left else 1
    return [
        Line([(x(rank), _AXIS_Y), (x(rank), y), end], colour, 1.2),
        Dots([(x(rank), _AXIS_Y)], colour, 2.8),
        Label(edge + 6 * outwards, y, shortened(name), "end" if on_left else "start"),
        Label(edge - 2 * outwards, y - 7, f"{rank:.2f}", "start" if on_left else "end", GREY, SMALL_FONT_SIZE),
    ]
