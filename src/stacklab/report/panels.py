"""Small plots, several of which share a caption."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stacklab.report.canvas import GREY, add_axes, fitted, new_figure, shortened
from stacklab.report.heatmap import Heatmap


@dataclass(frozen=True)
class Panels:
    """Figures with one caption. They sit side by side where the page has room."""

    figures: Sequence[Figure | Heatmap]
    caption: str


def panel(name: str, x_title: str, y_title: str, width: int, height: int) -> tuple[Figure, Axes]:
    """With a `width` of up to 260 pixels, it fits a phone."""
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
