"""The figure of `compare --by`."""

import itertools
import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator, StrMethodFormatter

from stacklab.report.canvas import BLUE, GREEN, GREY, INK, ORANGE, add_axes, fitted, new_figure, widest
from stacklab.report.numbers import number
from stacklab.report.row_figure import name_in_lines
from stacklab.stats.comparison import Comparison

_COLOURS, _MARKERS = (BLUE, ORANGE, GREEN, "#cc79a7", "#e69f00", "#56b4e9", GREY), "os^Dv"
_WIDTH, _LEFT, _RIGHT = 640, 66, 24
_TITLE, _PLOT, _AXIS, _LEGEND_LINE = 26, 200, 46, 18
_AROUND_A_NAME = 30
_WIDE_RANGE = 20


def scores_by_figure(comparison: Comparison, table: pd.DataFrame, key: str, width: float | None) -> Figure:
    """A panel for each dataset."""
    listed = "; ".join(f"{row.dataset}, {row.line}, {row.value}: {number(row.mean)}" for row in table.itertuples())
    datasets, looks = list(table["dataset"].unique()), looks_of(table["line"].unique())
    figure, panels = _frame(f"Plot of the test score against {key}: {listed}.", len(datasets), looks, width)
    values = table["value"].unique()
    numbers = pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(float)
    is_numeric = bool(np.isfinite(numbers).all())
    table = table.assign(x=table["value"].map(pd.Series(numbers if is_numeric else np.arange(len(values)), values)))
    for axes, dataset in zip(panels, datasets, strict=True):
        for name, line in table[table["dataset"] == dataset].sort_values("x").groupby("line", sort=False):
            is_baseline = line["is_baseline"].any()
            axes.plot("x", "mean", data=line, ls="--" if is_baseline else "-", lw=1.2, **looks[name])
            if not is_baseline:
                axes.vlines(line["x"], line["ci_low"], line["ci_high"], looks[name]["color"], lw=1, alpha=0.5)
        room = axes.bbox.width
        if is_numeric and numbers.min() > 0 and numbers.max() >= _WIDE_RANGE * numbers.min():
            axes.set_xscale("log")
            axes.xaxis.set_minor_locator(NullLocator())
        if not is_numeric or len(values) * 40 < room:
            ticks = table.drop_duplicates("value")
            axes.set_xticks(ticks["x"], [fitted(value, room / len(values)) for value in ticks["value"]])
        axes.set(title=fitted(dataset, room), xlabel=fitted(key, room), xmargin=0.04 if is_numeric else 0.15)
        axes.set_ylabel(fitted(f"test {comparison.metrics[dataset].label}", _PLOT))
    return figure


def gains_by_rows_figure(baseline: str, table: pd.DataFrame, width: float | None) -> Figure:
    """A mark for each dataset and contender."""
    listed = "; ".join(f"{row.dataset}, {row.name}: {row.gain:+.1f}%" for row in table.itertuples())
    looks = looks_of(table["name"].unique())
    figure, [axes] = _frame(f"Plot of the gain over {baseline} against the training rows: {listed}.", 1, looks, width)
    axes.axhline(0, color=INK, lw=0.75)
    for name, own in table.groupby("name", sort=False):
        axes.plot("rows", "gain", data=own, ls="", alpha=0.8, **looks[name])
    squeeze_far_gains(axes, "y", table["gain"])
    if table["rows"].max() >= _WIDE_RANGE * table["rows"].min():
        axes.set_xscale("log")
        axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_locator=NullLocator())
    axes.set(title=fitted(f"Gain over {baseline}", axes.bbox.width), xlabel="training rows", ylabel="gain (%)")
    return figure


def squeeze_far_gains(axes: Axes, which: str, gains: pd.Series) -> None:
    """One table with a huge gain must not flatten the rest, so the axis becomes logarithmic far from zero."""
    if gains.abs().max() > _WIDE_RANGE * gains.abs().median() > 0:
        axis = axes.xaxis if which == "x" else axes.yaxis
        (axes.set_xscale if which == "x" else axes.set_yscale)("asinh", linear_width=2 * gains.abs().median())
        axis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_locator=NullLocator())
        low, high = axis.get_view_interval()
        axis.set_ticks([tick for size in (0, 3, 10, 30, 100, 1000) for tick in {size, -size} if low <= tick <= high])


def looks_of(names: Iterable[str]) -> dict[str, dict]:
    styles = zip(names, itertools.cycle(_COLOURS), itertools.cycle(_MARKERS))
    return {name: {"color": colour, "marker": marker, "ms": 4.5} for name, colour, marker in styles}


def legend_height(looks: dict[str, dict], width: float) -> float:
    names, columns = _legend_names(looks, width)
    return _LEGEND_LINE * math.ceil(sum(name.count("\n") + 1 for name in names) / columns) + 8


def add_legend(figure: Figure, looks: dict[str, dict], width: float) -> None:
    """At the foot of the figure, where it takes `legend_height`."""
    marks, (names, columns) = [Line2D([], [], ls="", **look) for look in looks.values()], _legend_names(looks, width)
    spacing: dict = {"borderaxespad": 0, "handlelength": 1, "handletextpad": 0.3, "columnspacing": 1}
    legend = figure.legend(marks, ["-"] * len(marks), loc="lower center", ncols=columns, frameon=False, **spacing)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # Given at the start, a name that begins with an underscore would be left out.


def _legend_names(looks: dict[str, dict], width: float) -> tuple[list[str], int]:
    """The names as they are printed, and how many fit side by side."""
    names = ["\n".join(name_in_lines(name, width - _AROUND_A_NAME)) for name in looks]
    return names, max(1, int(width // (widest(looks) + _AROUND_A_NAME)))


def _frame(description: str, count: int, looks: dict[str, dict], width: float | None) -> tuple[Figure, list[Axes]]:
    """Panels one below another, and then the legend."""
    width, each = width or _WIDTH, _TITLE + _PLOT + _AXIS
    figure = new_figure(width, count * each + legend_height(looks, width), description)
    panels = [add_axes(figure, _LEFT, _TITLE + place * each, width - _LEFT - _RIGHT, _PLOT) for place in range(count)]
    add_legend(figure, looks, width)
    return figure, panels
