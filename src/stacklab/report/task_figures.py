"""Passes a run's test predictions to its task's `figures` module, and holds the helpers that those modules share."""

from dataclasses import replace

import numpy as np
from numpy.random import default_rng

from stacklab.core.names import SELECT_BEST
from stacklab.core.task_folders import module_of
from stacklab.report.canvas import BLUE, ORANGE
from stacklab.report.panels import Panels
from stacklab.stats import diagnostics
from stacklab.storage.tables import RunResult

MOST_POINTS = 1000

Pooled = dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]
"""By method, its targets, its predictions and the rows' weights."""
Section = tuple[str, Panels | None]
"""A heading, and what stands under it."""


def task_sections(result: RunResult) -> list[Section]:
    if (figures := module_of(type(result.task), "figures")) is None:
        return []
    headline = result.manifest.headline
    pooled = {
        method: (*diagnostics.pooled_test_predictions(result, method), weights)
        for method in (headline, SELECT_BEST)
        if len(weights := diagnostics.pooled_test_weights(result, method))
    }
    if headline not in pooled:
        return [(figures.HEADING, None)]
    return [
        (title, panels and replace(panels, caption=panels.caption + _about_weights(result)))
        for title, panels in figures.sections(result, pooled)
    ]


def _about_weights(result: RunResult) -> str:
    if diagnostics.has_row_weights(result):
        return " Rows count by their weights, and those of weight 0 are left out."
    if result.config.get("data", {}).get("weight"):
        return " This result holds no row weights, so each row counts once here. A rerun stores them."
    return ""


def drawn(weights: np.ndarray, most: int) -> np.ndarray:
    """Positions of rows, drawn by weight. The seed is fixed, so methods with as many predictions show the same rows."""
    return np.argsort(default_rng(0).exponential(size=len(weights)) / weights)[:most]


def colour(method: str) -> str:
    return ORANGE if method == SELECT_BEST else BLUE
