"""The figures that are particular to a task, from a run's test predictions."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import default_rng

from stacklab.core.names import SELECT_BEST
from stacklab.report.canvas import BLUE, GREY, ORANGE, shortened
from stacklab.report.panels import MOST_CELLS_A_SIDE, Panels, heatmap, panel, square_panel
from stacklab.stats import diagnostics
from stacklab.stats.decisions import threshold_in_use
from stacklab.storage.tables import RunResult

_MOST_POINTS = 1000
_MOST_INTERVALS = 150
_RARE = 0.25
"""The share of the rows below which a class is rare."""

Pooled = dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]
"""By method, its targets, its predictions and the rows' weights."""
Section = tuple[str, Panels | None]
"""A heading, and what stands under it."""


def task_sections(result: RunResult) -> list[Section]:
    if result.task.name not in _BY_TASK:
        return []
    heading, draw = _BY_TASK[result.task.name]
    headline = result.manifest.headline
    pooled = {
        method: (*diagnostics.pooled_test_predictions(result, method), weights)
        for method in (headline, SELECT_BEST)
        if len(weights := diagnostics.pooled_test_weights(result, method))
    }
    if headline not in pooled:
        return [(heading, None)]
    return [
        (title, panels and replace(panels, caption=panels.caption + _about_weights(result)))
        for title, panels in draw(heading, result, pooled)
    ]


def _about_weights(result: RunResult) -> str:
    if diagnostics.has_row_weights(result):
        return " Rows count by their weights, and those of weight 0 are left out."
    if result.config.get("data", {}).get("weight"):
        return " This result holds no row weights, so each row counts once here. A rerun stores them."
    return ""


def _drawn(weights: np.ndarray, most: int) -> np.ndarray:
    """Positions of rows, drawn by weight. The seed is fixed, so methods with as many predictions show the same rows."""
    return np.argsort(default_rng(0).exponential(size=len(weights)) / weights)[:most]


def _of_numbers(heading: str, result: RunResult, pooled: Pooled) -> Iterator[Section]:
    shown = {name: np.column_stack(own)[_drawn(own[2], _MOST_POINTS)] for name, own in pooled.items()}
    figures = []
    for method, points in shown.items():
        figure, axes = square_panel(method, "observed", "predicted", np.concatenate(list(shown.values()))[:, :2])
        # Where all rows are shown, a dot's area tells its weight. Otherwise its chance of being drawn does.
        areas = 9 * points[:, 2] / points[:, 2].mean() if len(points) == len(pooled[method][2]) else np.array([9])
        if np.ptp(areas):
            axes.scatter(points[:, 0], points[:, 1], s=areas, color=_colour(method), alpha=0.35, lw=0)
        else:
            axes.plot(*points[:, :2].T, "o", color=_colour(method), markersize=3, alpha=0.35)
        figures.append(figure)
    total = len(pooled[result.manifest.headline][0])
    count = f"A random {_MOST_POINTS:,} of the {total:,}" if total > _MOST_POINTS else f"All {total:,}"
    yield heading, Panels(figures, f"{count} test predictions. Perfect ones lie on the dashed line.")


def _of_classes(heading: str, result: RunResult, pooled: Pooled) -> Iterator[Section]:
    headline, task = result.manifest.headline, result.task
    subject = "the predicted class" if task.positive_label is None else f"class {shortened(task.positive_label, 24)}"
    figures = []
    for method, (targets, proba, weights) in pooled.items():
        figure, axes = square_panel(method, f"probability of {subject}", "observed frequency", np.array([0, 1]))
        curve = diagnostics.calibration(targets, proba, task.positive_column or 0, weights)
        axes.plot("predicted", "observed", "o-", data=curve, color=_colour(method), ms=5)
        figures.append(figure)
    key = (
        "Probabilities are calibrated if they come true as often as they say. These are the test rows of all splits, "
        "in bins of about equal count. Below the diagonal, probabilities are too high."
    )
    yield heading, Panels(figures, key)
    shares = np.average(pooled[headline][0], axis=0, weights=pooled[headline][2])
    if task.positive_column is not None and 0 < shares.min() < _RARE:
        yield "Precision and recall", _precision_against_recall(pooled, task.positive_column, subject)
    if task.width <= MOST_CELLS_A_SIDE:
        counts = diagnostics.confusion(result, headline).rename_axis(index="observed", columns="predicted")
        by_class = counts.div(counts.sum(axis="columns"), axis="index")
        figure = heatmap(by_class, "observed against predicted classes", texts=counts.map(_as_count).to_numpy())
        key = (
            f"How {headline} classifies the test rows, counted over all splits and shaded by their share of the class."
        )
        yield "Confusion matrix", Panels([figure], f"{key} {threshold_in_use(result)}".strip())


def _precision_against_recall(pooled: Pooled, column: int, subject: str) -> Panels:
    figures = []
    for method, (targets, proba, weights) in pooled.items():
        figure, axes = panel(method, "recall", "precision", 260, 260)
        curve = diagnostics.precision_and_recall(targets[:, column], proba[:, column], weights)
        shown = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, _MOST_POINTS).astype(int))]
        axes.plot("recall", "precision", data=shown, color=_colour(method), drawstyle="steps-pre")
        axes.axhline(np.average(targets[:, column], weights=weights), ls="--", color=GREY, lw=0.75)
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        figures.append(figure)
    key = (
        f"As the threshold falls, more rows of {subject} are found (recall), and a smaller share of the rows flagged "
        "are of it (precision). Higher is better, and the dashed line is guessing."
    )
    return Panels(figures, key)


def _of_quantiles(heading: str, result: RunResult, pooled: Pooled) -> Iterator[Section]:
    levels, figures = np.asarray(result.task.labels, dtype=float), []
    for method, (targets, quantiles, weights) in pooled.items():
        shown = _drawn(weights, _MOST_INTERVALS)
        shown = shown[np.argsort(quantiles[shown].mean(axis=1))]
        figure, axes = panel(method, "test rows, by their predictions", "target", 260, 260)
        axes.vlines(range(len(shown)), *quantiles[shown][:, [0, -1]].T, color=_colour(method), alpha=0.4)
        axes.plot(targets[shown, 0], "o", color=GREY, ms=2.5)
        figures.append(figure)
    key = f"Bars reach from the {levels[0]:g} to the {levels[-1]:g} quantile, and dots are the observed values."
    yield heading, Panels(figures, f"{key} About {levels[-1] - levels[0]:.0%} of the dots should lie on their bars.")
    figures = []
    for method, (targets, quantiles, weights) in pooled.items():
        figure, axes = square_panel(method, "quantile", "share of rows below it", np.array([0, 1]))
        axes.plot(levels, np.average(targets <= quantiles, axis=0, weights=weights), "o-", color=_colour(method), ms=5)
        figures.append(figure)
    key = "Quantiles are calibrated if as many test rows lie below them as they say. Then the dots are on the diagonal."
    yield "Calibration", Panels(figures, key)


def _as_count(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.3g}"


def _colour(method: str) -> str:
    return ORANGE if method == SELECT_BEST else BLUE


_BY_TASK = {
    "regression": ("Predicted against observed", _of_numbers),
    "classification": ("Calibration", _of_classes),
    "quantile": ("Intervals", _of_quantiles),
}
