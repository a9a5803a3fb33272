"""The report's figures of predicted risks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from stacklab.learners.estimators.survival.follow_up import FollowUp, share
from stacklab.report.canvas import BLUE, GREEN, GREY, ORANGE, shortened
from stacklab.report.panels import Panels, panel
from stacklab.report.risk_figures import calibration_figure, decision_curve
from stacklab.report.task_figures import Pooled, Section
from stacklab.stats.diagnostics import scored_rows, times_tested
from stacklab.stats.risks import bins_of, effective_rows, wilson_interval
from stacklab.storage.tables import RunResult
from stacklab.tasks.survival.metrics import censoring_weights

HEADING = "Predicted risks against Kaplan-Meier curves"
_COLOURS = (BLUE, GREEN, GREY, ORANGE)
"""One for each group of risk, from the lowest up."""
_SMALLEST_BIN, _MOST_BINS, _POINTS_OF_A_CURVE = 60, 10, 300


class Tested(NamedTuple):
    """A method's test rows of all splits."""

    rows: FollowUp
    risks: np.ndarray

    def in_bins(self, count: int) -> list["Tested"]:
        """By the risk at the last horizon, from the lowest up."""
        rows, bins = self.rows, bins_of(self.risks[:, -1], self.rows.weight, count)
        members = [bins == each for each in np.unique(bins)]
        return [Tested(FollowUp(rows.time[at], rows.event[at], rows.weight[at]), self.risks[at]) for at in members]

    @property
    def mean_risks(self) -> np.ndarray:
        return np.average(self.risks, axis=0, weights=self.rows.weight)


def sections(result: RunResult, pooled: Pooled) -> Iterator[Section]:
    horizons, time = np.asarray(result.task.labels, dtype=float), result.config["data"]["target"]
    tested = {}
    for method, (_, risks, weights) in pooled.items():
        y = result.task.coded(pd.concat(test for _, test, _ in scored_rows(result, method)))
        tested[method] = Tested(FollowUp.of(y, weights), risks)
    key = (
        "The test rows of all splits, in up to four groups by their predicted risk at the last horizon. A line is a "
        "group's observed risk, by Kaplan-Meier. The dots of its colour are its mean predicted risks, and should lie "
        "on it. The further apart the lines are, the better the model tells the rows apart."
    )
    yield HEADING, Panels([_curves(method, own, horizons, time) for method, own in tested.items()], key)

    by_then, figures = f"risk by {shortened(time, 16)} {horizons[-1]:g}", []
    for method, own in tested.items():
        curve = calibration(own, horizons[-1], times_tested(result, method))
        figures.append(calibration_figure(method, f"predicted {by_then}", "observed risk", curve))
    key = (
        "The same rows, in bins of about equal count. A dot is a bin's risk by Kaplan-Meier, and its bar is the 95% "
        "interval. Below the diagonal, the predicted risks are too high."
    )
    yield "Calibration", Panels(figures, key)
    by_method = {
        method: (pooled[method][0][:, -1], risks[:, -1], rows.weight * censoring_weights(rows, horizons)[:, -1])
        for method, (rows, risks) in tested.items()
    }
    yield "Decision curve", decision_curve(by_method, by_then)


def calibration(tested: Tested, horizon: float, repeats: float) -> pd.DataFrame:
    """A row for each bin that is followed to the horizon. `repeats` is how often each row is among the test rows."""
    points = []
    for own in tested.in_bins(int(np.clip(len(tested.risks) / repeats // _SMALLEST_BIN, 2, _MOST_BINS))):
        if own.rows.uncensored_before(np.array([horizon]))[0] > 0:
            observed = own.rows.risk(np.array([horizon]))[0]
            interval = wilson_interval(observed, _as_precise_as(own.rows.until(horizon), observed) / repeats)
            points.append((own.mean_risks[-1], observed, *interval))
    return pd.DataFrame(points, columns=["predicted", "observed", "low", "high"])


def _as_precise_as(rows: FollowUp, risk: float) -> float:
    """The number of uncensored rows whose share would have the variance that Greenwood's formula gives this risk."""
    unit = rows.weight.sum() / effective_rows(rows.weight)
    if not 0 < risk < 1:
        return rows.weight[rows.event | (rows.time == rows.time.max())].sum() / unit
    at_risk, events = rows.at_risk(rows.weight) / unit, rows.ending(rows.weight * rows.event) / unit
    return risk / ((1 - risk) * share(events, at_risk * (at_risk - events)).sum())


def _curves(method: str, tested: Tested, horizons: np.ndarray, time: str) -> Figure:
    figure, axes = panel(method, shortened(time, 40), "risk of the event", 260, 260)
    for own, colour in zip(tested.in_bins(len(_COLOURS)), _COLOURS, strict=False):
        times = np.linspace(0, min(horizons[-1], own.rows.time.max()), _POINTS_OF_A_CURVE)
        axes.plot(times, own.rows.risk(times), color=colour, drawstyle="steps-post")
        axes.plot(horizons, own.mean_risks, "o", color=colour, ms=6)
    axes.set_ylim(bottom=0)
    return figure
