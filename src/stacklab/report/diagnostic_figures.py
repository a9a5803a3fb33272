"""The figures of one run that come from its predictions and its trials."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.random import default_rng

from stacklab.core.names import SELECT_BEST
from stacklab.report.canvas import BLUE, GREY, INK, ORANGE, add_axes, new_figure, shortened, widest
from stacklab.report.table import one_line
from stacklab.stats import diagnostics
from stacklab.stats.numbers import number
from stacklab.stats.scores import metric_of_run
from stacklab.storage.tables import RunResult

_MOST_POINTS = 1000
_MOST_CELLS_A_SIDE = 20
_SHADES = LinearSegmentedColormap.from_list("signed", [ORANGE, "white", BLUE], N=255)

Pooled = dict[str, tuple[np.ndarray, np.ndarray]]
"""By method, its targets and its predictions."""


@dataclass(frozen=True)
class Panels:
    """Figures with one caption. They sit side by side where the page has room."""

    figures: list[Figure]
    caption: str


def correlation_panels(result: RunResult) -> Panels | None:
    """A heat map of the correlations between the members' residuals."""
    if not result.predictions or result.members.empty:
        return None
    if result.members["member"].nunique() <= _MOST_CELLS_A_SIDE and not diagnostics.members_are_trials(result):
        table, scope = diagnostics.mean_residual_correlation(result), "averaged over the splits"
    else:
        split = next(iter(result.predictions))
        table = diagnostics.leading_residual_correlation(result, split, _MOST_CELLS_A_SIDE)
        count = len(diagnostics.members_in_oof(result, split))
        scope = f"on split {split}, for {len(table)} of its {count} members, chosen by weight and then by score"
    caption = f"Correlation of out-of-fold residuals, {scope}. A stack gains most from good members with pale cells."
    return Panels([_heatmap(table, "residual correlations", contrast=3)], caption) if len(table) > 1 else None


def task_section(result: RunResult) -> tuple[str, list[Panels]] | None:
    """The heading and figures that are particular to the run's task, if it has any."""
    if result.task.name not in _TASK_SECTIONS:
        return None
    heading, draw = _TASK_SECTIONS[result.task.name]
    headline = result.manifest.headline
    pooled = {method: diagnostics.pooled_test_predictions(result, method) for method in (headline, SELECT_BEST)}
    pooled = {method: pair for method, pair in pooled.items() if len(pair[0])}
    return heading, draw(result, pooled) if headline in pooled else []


def _predicted_against_observed(result: RunResult, pooled: Pooled) -> list[Panels]:
    # The seed is fixed, so methods with as many predictions show the same rows.
    shown = {name: default_rng(0).permutation(np.hstack(pair))[:_MOST_POINTS] for name, pair in pooled.items()}
    figures = []
    for method, points in shown.items():
        figure, axes = _square_panel(method, "observed", "predicted", np.concatenate(list(shown.values())))
        axes.plot(*points.T, "o", color=_colour(method), markersize=3, alpha=0.35)
        figures.append(figure)
    total = len(pooled[result.manifest.headline][0])
    count = f"A random {_MOST_POINTS:,} of the {total:,}" if total > _MOST_POINTS else f"All {total:,}"
    return [Panels(figures, f"{count} test predictions. Perfect ones lie on the dashed line.")]


def _calibration_and_confusion(result: RunResult, pooled: Pooled) -> list[Panels]:
    headline, classes = result.manifest.headline, result.task.label_texts or []
    subject = f"class {shortened(classes[1], 24)}" if len(classes) == 2 else "the predicted class"
    figures = []
    for method, pair in pooled.items():
        figure, axes = _square_panel(method, f"probability of {subject}", "observed frequency", np.array([0, 1]))
        axes.plot("predicted", "observed", "o-", data=diagnostics.calibration(*pair), color=_colour(method), ms=5)
        figures.append(figure)
    key = "The test rows of all splits, in bins of about equal count. Below the diagonal, probabilities are too high."
    if len(classes) > _MOST_CELLS_A_SIDE:
        return [Panels(figures, key)]
    table = diagnostics.confusion(*pooled[headline], classes).rename_axis(index="observed", columns="predicted")
    shares = f"How {headline} classifies the test rows of each class, as shares."
    return [Panels(figures, key), Panels([_heatmap(table, "observed against predicted classes")], shares)]


_TASK_SECTIONS = {
    "regression": ("Predicted against observed", _predicted_against_observed),
    "classification": ("Calibration", _calibration_and_confusion),
}


def tuning_figures(result: RunResult) -> list[Figure]:
    figures = []
    for learner, studies in diagnostics.tuning_progress(result).items():
        figure, axes = _panel(learner, "trial", f"best {metric_of_run(result).label}", 176, 124)
        low, median, high = np.nanquantile(studies.to_numpy(), [0.25, 0.5, 0.75], axis=1)
        axes.fill_between(studies.index, low, high, color=BLUE, alpha=0.16, lw=0)
        axes.plot(studies.index, median, "o-", color=BLUE, markersize=4, markevery=[-1])
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        figures.append(figure)
    return figures


def _panel(name: str, x_title: str, y_title: str, width: int, height: int) -> tuple[Figure, Axes]:
    figure = new_figure(width + 80, height + 72, f"Plot of {y_title} against {x_title}, for {name}.")
    axes = add_axes(figure, 70, 26, width, height)
    characters_that_fit = int(len(name) * width / max(widest([one_line(name)]), 1))
    axes.set(title=shortened(name, characters_that_fit), xlabel=x_title, ylabel=shortened(y_title, height // 5))
    axes.locator_params(nbins=width // 40, steps=[1, 2, 5, 10])
    return figure, axes


def _square_panel(method: str, x_title: str, y_title: str, values: np.ndarray) -> tuple[Figure, Axes]:
    """Its diagonal spans the values, and so gives both axes one scale."""
    figure, axes = _panel(method, x_title, y_title, 260, 260)
    ends = np.quantile(values[np.isfinite(values)], [0, 1])
    axes.plot(ends, ends, "--", color=GREY, lw=0.75)
    return figure, axes


def _colour(method: str) -> str:
    return ORANGE if method == SELECT_BEST else BLUE


def _heatmap(table: pd.DataFrame, subject: str, contrast: float = 1) -> Figure:
    """Of values from -1 to 1. A `contrast` above 1 spreads the shades near 1, where correlations crowd."""
    names, values = [shortened(name, 30) for name in table.index], table.to_numpy()
    side, margin = np.clip(600, 32 * len(names), 46 * len(names)), widest(names) + 36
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
        axes.text(x, y, number(value, 2), ha="center", va="center_baseline", size=8.5, color=colour)
    axes.set(xlabel=table.columns.name, ylabel=table.index.name, frame_on=False, ylim=(len(names) - 0.5, -0.5))
    axes.set_xticks(places, names, **slant)
    axes.set_yticks(places, names)
    axes.tick_params(length=0, gridOn=False)
    return figure
