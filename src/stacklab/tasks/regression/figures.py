"""The report's figures of predicted numbers."""

from collections.abc import Iterator

import numpy as np

from stacklab.report.panels import Panels, square_panel
from stacklab.report.task_figures import MOST_POINTS, Pooled, Section, colour, drawn
from stacklab.storage.tables import RunResult

HEADING = "Predicted against observed"


def sections(result: RunResult, pooled: Pooled) -> Iterator[Section]:
    shown = {name: np.column_stack(own)[drawn(own[2], MOST_POINTS)] for name, own in pooled.items()}
    figures = []
    for method, points in shown.items():
        figure, axes = square_panel(method, "observed", "predicted", np.concatenate(list(shown.values()))[:, :2])
        # Where all rows are shown, a dot's area tells its weight. Otherwise its chance of being drawn does.
        areas = 9 * points[:, 2] / points[:, 2].mean() if len(points) == len(pooled[method][2]) else np.array([9])
        if np.ptp(areas):
            axes.scatter(points[:, 0], points[:, 1], s=areas, color=colour(method), alpha=0.35, lw=0)
        else:
            axes.plot(*points[:, :2].T, "o", color=colour(method), markersize=3, alpha=0.35)
        figures.append(figure)
    total = len(pooled[result.manifest.headline][0])
    count = f"A random {MOST_POINTS:,} of the {total:,}" if total > MOST_POINTS else f"All {total:,}"
    yield HEADING, Panels(figures, f"{count} test predictions. Perfect ones lie on the dashed line.")
