"""The report's figures of predicted quantiles."""

from collections.abc import Iterator

import numpy as np

from stacklab.report.canvas import GREY
from stacklab.report.panels import Panels, panel, square_panel
from stacklab.report.task_figures import Pooled, Section, colour, drawn
from stacklab.storage.tables import RunResult

HEADING = "Intervals"
_MOST_INTERVALS = 150


def sections(result: RunResult, pooled: Pooled) -> Iterator[Section]:
    levels, figures = np.asarray(result.task.labels, dtype=float), []
    for method, (targets, quantiles, weights) in pooled.items():
        shown = drawn(weights, _MOST_INTERVALS)
        shown = shown[np.argsort(quantiles[shown].mean(axis=1))]
        figure, axes = panel(method, "test rows, by their predictions", "target", 260, 260)
        axes.vlines(range(len(shown)), *quantiles[shown][:, [0, -1]].T, color=colour(method), alpha=0.4)
        axes.plot(targets[shown, 0], "o", color=GREY, ms=2.5)
        figures.append(figure)
    key = f"Bars reach from the {levels[0]:g} to the {levels[-1]:g} quantile, and dots are the observed values."
    yield HEADING, Panels(figures, f"{key} About {levels[-1] - levels[0]:.0%} of the dots should lie on their bars.")
    figures = []
    for method, (targets, quantiles, weights) in pooled.items():
        figure, axes = square_panel(method, "quantile", "share of rows below it", np.array([0, 1]))
        axes.plot(levels, np.average(targets <= quantiles, axis=0, weights=weights), "o-", color=colour(method), ms=5)
        figures.append(figure)
    key = "Quantiles are calibrated if as many test rows lie below them as they say. Then the dots are on the diagonal."
    yield "Calibration", Panels(figures, key)
