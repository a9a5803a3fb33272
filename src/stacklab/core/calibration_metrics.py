"""The two figures of calibration that a validation reports. Each task has its own formulas for them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stacklab.core.metrics import Metric, Score, Takes

SLOPE, RATIO = "calibration_slope", "observed_over_expected"


def calibration_metrics(takes: Takes, slope: Callable[[Any, np.ndarray], float], ratio: Score) -> tuple[Metric, ...]:
    """`slope` gets one set of predictions at a time. Both are 1 for predictions that are calibrated."""
    return (
        Metric(SLOPE, "calibration slope", takes, perfect=None, only_reported=True, function=_OneByOne(slope)),
        Metric(RATIO, "observed over expected", takes, perfect=None, only_reported=True, function=ratio),
    )


class _OneByOne:
    def __init__(self, score: Callable[[Any, np.ndarray], float]) -> None:
        self.score = score

    def __call__(self, rows: Any, predictions: np.ndarray) -> np.ndarray:
        scores = [self.score(rows, one) for one in predictions.reshape(-1, *predictions.shape[-2:])]
        return np.array(scores).reshape(predictions.shape[:-2])
