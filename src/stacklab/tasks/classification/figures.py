"""The report's figures of predicted classes."""

from collections.abc import Iterator

import numpy as np

from stacklab.report.canvas import GREY, shortened
from stacklab.report.heatmap import MOST_CELLS_A_SIDE, Heatmap
from stacklab.report.panels import Panels, panel
from stacklab.report.risk_figures import calibration_figure, decision_curve
from stacklab.report.run_notes import threshold_note
from stacklab.report.task_figures import MOST_POINTS, Pooled, Section, colour
from stacklab.stats.diagnostics import times_tested
from stacklab.storage.tables import RunResult
from stacklab.tasks.classification import diagnostics

HEADING = "Calibration"
_RARE = 0.25
"""The share of the rows below which a class is rare."""


def sections(result: RunResult, pooled: Pooled) -> Iterator[Section]:
    headline, task = result.manifest.headline, result.task
    subject = "the predicted class" if task.positive_label is None else f"class {shortened(task.positive_label, 24)}"
    figures = []
    for method, (targets, proba, weights) in pooled.items():
        curve = diagnostics.calibration(
            targets, proba, task.positive_column or 0, weights, times_tested(result, method)
        )
        figures.append(calibration_figure(method, f"probability of {subject}", "observed frequency", curve))
    key = (
        "Probabilities are calibrated if they come true as often as they say. These are the test rows of all splits, "
        "in bins of about equal count, each with its 95% interval. Below the diagonal, probabilities are too high."
    )
    yield HEADING, Panels(figures, key)
    if (column := task.positive_column) is not None:
        by_method = {method: (own[0][:, column], own[1][:, column], own[2]) for method, own in pooled.items()}
        yield "Decision curve", decision_curve(by_method, subject)
    shares = np.average(pooled[headline][0], axis=0, weights=pooled[headline][2])
    if task.positive_column is not None and 0 < shares.min() < _RARE:
        yield "Precision and recall", _precision_against_recall(pooled, task.positive_column, subject)
    if task.width <= MOST_CELLS_A_SIDE:
        counts = diagnostics.confusion(result, headline).rename_axis(index="observed", columns="predicted")
        by_class = counts.div(counts.sum(axis="columns"), axis="index")
        matrix = Heatmap(by_class, "observed against predicted classes", labels=counts.map(_as_count).to_numpy())
        key = (
            f"How {headline} classifies the test rows, counted over all splits and shaded by their share of the class."
        )
        yield "Confusion matrix", Panels([matrix], f"{key} {threshold_note(result)}".strip())


def _precision_against_recall(pooled: Pooled, column: int, subject: str) -> Panels:
    figures = []
    for method, (targets, proba, weights) in pooled.items():
        figure, axes = panel(method, "recall", "precision", 260, 260)
        curve = diagnostics.precision_and_recall(targets[:, column], proba[:, column], weights)
        shown = curve.iloc[np.unique(np.linspace(0, len(curve) - 1, MOST_POINTS).astype(int))]
        axes.plot("recall", "precision", data=shown, color=colour(method), drawstyle="steps-pre")
        axes.axhline(np.average(targets[:, column], weights=weights), ls="--", color=GREY, lw=0.75)
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        figures.append(figure)
    key = (
        f"As the threshold falls, more rows of {subject} are found (recall), and a smaller share of the rows flagged "
        "are of it (precision). Higher is better, and the dashed line is guessing."
    )
    return Panels(figures, key)


def _as_count(weight: float) -> str:
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.3g}"
