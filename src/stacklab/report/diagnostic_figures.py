"""The figures of one run that show its members' errors and the progress of its tuning."""

import numpy as np
from matplotlib.figure import Figure

from stacklab.report.canvas import BLUE
from stacklab.report.heatmap import MOST_CELLS_A_SIDE, Heatmap
from stacklab.report.panels import Panels, panel
from stacklab.stats import diagnostics
from stacklab.stats.scores import metric_of_run
from stacklab.storage.tables import RunResult


def correlation_panels(result: RunResult) -> Panels | None:
    """A heat map of the correlations between the members' residuals."""
    if not result.predictions or result.members.empty:
        return None
    if result.members["member"].nunique() <= MOST_CELLS_A_SIDE and not diagnostics.members_are_trials(result):
        table, scope = diagnostics.mean_residual_correlation(result), "averaged over the splits"
    else:
        split = next(iter(result.predictions))
        table = diagnostics.leading_residual_correlation(result, split, MOST_CELLS_A_SIDE)
        count = len(diagnostics.members_in_oof(result, split))
        scope = f"on split {split}, for {len(table)} of its {count} members, chosen by weight and then by score"
    caption = (
        f"A residual is the observed value minus its out-of-fold prediction. These are their correlations, {scope}. "
        "Near 1, two members make the same errors. A stack gains most from good members with pale cells."
    )
    return Panels([Heatmap(table, "residual correlations", contrast=3)], caption) if len(table) > 1 else None


def tuning_figures(result: RunResult) -> list[Figure]:
    figures = []
    for learner, studies in diagnostics.tuning_progress(result).items():
        figure, axes = panel(learner, "trial", f"best {metric_of_run(result).label}", 176, 124)
        low, median, high = np.nanquantile(studies.to_numpy(), [0.25, 0.5, 0.75], axis=1)
        axes.fill_between(studies.index, low, high, color=BLUE, alpha=0.16, lw=0)
        axes.plot(studies.index, median, "o-", color=BLUE, markersize=4, markevery=[-1])
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        figures.append(figure)
    return figures
