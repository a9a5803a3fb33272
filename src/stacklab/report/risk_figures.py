"""Figures of a predicted risk, which two classes and survival share."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from stacklab.report.canvas import GREY, INK
from stacklab.report.panels import Panels, panel, square_panel
from stacklab.report.task_figures import colour
from stacklab.stats.risks import net_benefit

_THRESHOLDS = 99


def calibration_figure(method: str, x_title: str, y_title: str, curve: pd.DataFrame) -> Figure:
    """`curve` has the columns `predicted`, `observed`, `low` and `high`."""
    figure, axes = square_panel(method, x_title, y_title, np.array([0, 1]))
    axes.vlines("predicted", "low", "high", data=curve, color=colour(method), lw=1.2)
    axes.plot("predicted", "observed", "o-", data=curve, color=colour(method), ms=5)
    return figure


def decision_curve(by_method: Mapping[str, tuple[np.ndarray, np.ndarray, np.ndarray]], subject: str) -> Panels:
    """For each method: which rows have the event, their risks, and their weights."""
    highest = max(np.quantile(risks, 0.99) for _, risks, _ in by_method.values())
    thresholds = np.linspace(0, np.clip(1.1 * highest, 0.05, 0.95), _THRESHOLDS)
    has_event, _, weights = next(iter(by_method.values()))
    figure, axes = panel(subject, "threshold of risk", "net benefit", 260, 260)
    for method, rows in by_method.items():
        axes.plot(thresholds, net_benefit(*rows, thresholds), color=colour(method), label=method)
    of_all = net_benefit(has_event, np.ones(len(weights)), weights, thresholds)
    axes.plot(thresholds, of_all, "--", color=GREY, lw=1, label="treat all")
    axes.axhline(0, color=INK, lw=1, label="treat none")
    axes.set_ylim(np.array([-0.1, 1.1]) * (of_all[0] or 1.0))
    axes.legend(frameon=False, loc="upper right")
    key = (
        "Rows whose risk reaches the threshold are treated. The net benefit is the share of all rows that are treated "
        "rightly, less the share that are treated needlessly times the threshold's odds. A model is worth using at the "
        "thresholds where it lies above both treating all and treating none."
    )
    return Panels([figure], key)
