"""Small plots and heat maps, several of which share a caption."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from stacklab.report.canvas import BLUE, GREY, INK, ORANGE, add_axes, fitted, new_figure, shortened, widest
from stacklab.report.numbers import number
from stacklab.report.table import one_line

MOST_CELLS_A_SIDE = 20
_SHADES = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", BLUE], N=255)


@dataclass(frozen=True)
class Panels:
    """Figures with one caption. They sit side by side where the page has room."""

    figures: list[Figure]
    caption: str


def panel(name: str, x_title: str, y_title: str, width: int, height: int) -> tuple[Figure, Axes]:
    figure = new_figure(width + 80, height + 72, f"Plot of {y_title} against {x_title}, for {name}.")
    axes = add_axes(figure, 70, 26, width, height)
    axes.set(title=fitted(name, width), xlabel=x_title, ylabel=shortened(y_title, height // 5))
    axes.locator_params(nbins=width // 40, steps=[1, 2, 5, 10])
    return figure, axes


def square_panel(method: str, x_title: str, y_title: str, values: np.ndarray) -> tuple[Figure, Axes]:
    """A square plot with a diagonal. The diagonal spans the values, so both axes get the same scale."""
    figure, axes = panel(method, x_title, y_title, 260, 260)
    ends = np.quantile(values[np.isfinite(values)], [0, 1])
    axes.plot(ends, ends, "--", color=GREY, lw=0.75)
    return figure, axes


def heatmap(table: pd.DataFrame, subject: str, contrast: float = 1, texts: np.ndarray | None = None) -> Figure:
    """A heat map of values from -1 to 1.

    A `contrast` above 1 spreads out the shades near 1, where most correlations are. If `texts` are given, they are
    shown in place of the values.
    """
    names, values = [shortened(name, 30) for name in table.index], table.to_numpy()
    side, margin = np.clip(600, 32 * len(names), (46 if texts is None else 72) * len(names)), widest(names) + 36
    description = f"Heat map of {subject}, for {', '.join(table.index)}."
    slant: dict = (
        {} if widest(names) < side / len(names) else {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    )
    figure = new_figure(
        margin + side + 4, side + (0.72 * margin if slant else 24) + 16 * bool(table.columns.name), description
    )
    axes, places = add_axes(figure, margin, 0, side, side), range(len(names))
    shades = np.nan_to_num(np.sign(values) * abs(values) ** contrast)
    cells = axes.pcolor(places, places, shades, cmap=_SHADES, vmin=-1, vmax=1, edgecolors="white", lw=0.75)
    cells.set_urls([one_line(f"{row}, {column}") for row in table.index for column in table.columns])
    for (y, x), value in np.ndenumerate(values):
        colour = "white" if abs(shades[y, x]) > 0.8 else INK
        text = number(value, 2) if texts is None else str(texts[y, x])
        axes.text(x, y, text, ha="center", va="center_baseline", size=8.5, color=colour)
    axes.set(xlabel=table.columns.name, ylabel=table.index.name, frame_on=False, ylim=(len(names) - 0.5, -0.5))
    axes.set_xticks(places, names, **slant)
    axes.set_yticks(places, names)
    axes.tick_params(length=0, gridOn=False)
    return figure
