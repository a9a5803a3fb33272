"""The figures of one run that come from its predictions and its trials."""

import math

import numpy as np
import pandas as pd

from stacklab.core.lookups import METRICS
from stacklab.core.names import SELECT_BEST
from stacklab.report.drawing.axes import Panel, Scale, extent
from stacklab.report.drawing.heatmap import heatmap
from stacklab.report.drawing.marks import BLUE, ORANGE, Area, Dots, Drawing, Line, Mark, shortened
from stacklab.report.html import Figure
from stacklab.stats import diagnostics
from stacklab.storage.tables import RunResult

_WIDTH = 760
_MOST_POINTS = 1000
_MOST_CELLS_A_SIDE = 20
_SQUARE_SIDE = 280
_TUNING_PANELS_A_ROW = 3
_TUNING_ROW_HEIGHT = 200

Pooled = dict[str, tuple[np.ndarray, np.ndarray]]
"""By method, its targets and its predictions."""


def correlation_figure(result: RunResult) -> Figure | None:
    if not result.predictions:
        return None
    if result.members["member"].nunique() <= _MOST_CELLS_A_SIDE and not diagnostics.members_are_trials(result):
        table, scope = diagnostics.mean_residual_correlation(result), "averaged over the splits"
    else:
        split = next(iter(result.predictions))
        table = diagnostics.leading_residual_correlation(result, split, _MOST_CELLS_A_SIDE)
        count = len(diagnostics.members_in_oof(result, split))
        scope = f"on split {split}, for {len(table)} of its {count} members, chosen by weight and then by score"
    if len(table) < 2:
        return None
    caption = f"Correlation of out-of-fold residuals, {scope}. A stack gains most from good members with pale cells."
    return Figure(heatmap(table, contrast=3), caption)


def prediction_figures(result: RunResult) -> list[Figure]:
    """Predicted against observed, or for classes calibration and confusion."""
    headline, classes = result.manifest.headline, result.manifest.classes
    pooled = {method: diagnostics.pooled_test_predictions(result, method) for method in (headline, SELECT_BEST)}
    pooled = {method: pair for method, pair in pooled.items() if len(pair[0])}
    if headline not in pooled:
        return []
    if classes is None:
        return [_scatter_figure(pooled)]
    figures = [_calibration_figure(pooled, classes)]
    if len(classes) <= _MOST_CELLS_A_SIDE:
        drawing = heatmap(diagnostics.confusion(*pooled[headline], classes), "observed", "predicted")
        figures.append(Figure(drawing, f"How {headline} classifies the test rows of each class, as shares."))
    return figures


def _scatter_figure(pooled: Pooled) -> Figure:
    shown = {method: [_sample(values[:, 0]) for values in pair] for method, pair in pooled.items()}
    low, high = extent(np.concatenate([values for pair in shown.values() for values in pair]))
    marks: list[Mark] = []
    for position, (method, (observed, predicted)) in enumerate(shown.items()):
        panel = _square_panel(position, low, high)
        marks += panel.frame(shortened(method), "observed", "predicted")
        marks += [Dots(panel.points(observed, predicted), _colour(method), 2, 0.35), panel.diagonal()]
    total = len(next(iter(pooled.values()))[0])
    count = f"A random {_MOST_POINTS:,} of the {total:,}" if total > _MOST_POINTS else f"All {total:,}"
    return Figure(_side_by_side(marks), f"{count} test predictions. Perfect ones lie on the dashed line.")


def _sample(values: np.ndarray) -> np.ndarray:
    """The seed is fixed, so arrays of one length give the same rows."""
    return values[np.random.default_rng(0).choice(len(values), min(len(values), _MOST_POINTS), replace=False)]


def _calibration_figure(pooled: Pooled, classes: list[str]) -> Figure:
    subject = f"class {shortened(classes[1], 24)}" if len(classes) == 2 else "the predicted class"
    marks: list[Mark] = []
    for position, (method, pair) in enumerate(pooled.items()):
        panel, bins = _square_panel(position, *extent([0, 1])), diagnostics.calibration(*pair)
        points = panel.points(bins["predicted"].to_numpy(), bins["observed"].to_numpy())
        marks += panel.frame(shortened(method), f"probability of {subject}", "observed frequency")
        marks += [panel.diagonal(), Line(points, _colour(method), 1.6), Dots(points, _colour(method), 3.5)]
    caption = (
        "The test rows of all splits, in bins of about equal count. Below the dashed line, probabilities are too high."
    )
    return Figure(_side_by_side(marks), caption)


def _square_panel(position: int, low: float, high: float) -> Panel:
    left = 80 + position * _WIDTH / 2
    return Panel(Scale(low, high, left, left + _SQUARE_SIDE), Scale(low, high, 26 + _SQUARE_SIDE, 26))


def _side_by_side(marks: list[Mark]) -> Drawing:
    return Drawing(_WIDTH, _SQUARE_SIDE + 70, marks)


def _colour(method: str) -> str:
    return ORANGE if method == SELECT_BEST else BLUE


def tuning_figure(result: RunResult) -> Figure | None:
    progress = diagnostics.tuning_progress(result)
    if not progress:
        return None
    y_title = f"best {METRICS[result.manifest.metric].label}"
    marks = [mark for place, pair in enumerate(progress.items()) for mark in _tuning_panel(place, *pair, y_title)]
    caption = (
        "The best validation score so far: the median over a learner's studies, and the middle half of them. "
        "A line that is still moving at its end asks for more trials. Each panel has its own scale."
    )
    return Figure(Drawing(_WIDTH, _TUNING_ROW_HEIGHT * math.ceil(len(progress) / _TUNING_PANELS_A_ROW), marks), caption)


def _tuning_panel(place: int, learner: str, studies: pd.DataFrame, y_title: str) -> list[Mark]:
    row, column = divmod(place, _TUNING_PANELS_A_ROW)
    left, top = 70 + column * _WIDTH / _TUNING_PANELS_A_ROW, 26 + row * _TUNING_ROW_HEIGHT
    trials = studies.index.to_numpy()
    low, median, high = np.nanquantile(studies.to_numpy(), [0.25, 0.5, 0.75], axis=1)
    x = Scale(*extent(trials), left, left + 174, whole_ticks=True)
    panel = Panel(x, Scale(*extent([*low, *high]), top + 124, top))
    middle = panel.points(trials, median)
    return [
        *panel.frame(shortened(learner, 26), "trial", y_title),
        Area(panel.points(trials, low) + panel.points(trials, high)[::-1], BLUE, 0.16),
        Line(middle, BLUE, 1.8),
        Dots(middle[-1:], BLUE, 2.6),
    ]
