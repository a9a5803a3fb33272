"""Probabilities from a classifier's cross-validated output: one temperature, and a shift per class."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from stacklab.core.rows import Rows

_PROBABILITY_FLOOR = 1e-3
"""Added before the logarithm, since forests and neighbours give exact zeros."""


@dataclass(frozen=True)
class Calibration:
    """softmax(slope * logits + shift). The logits are decision values, or the logarithms of probabilities."""

    from_scores: bool
    slope: float
    shift: np.ndarray

    def apply(self, output: np.ndarray) -> np.ndarray:
        values, possible = _logits(output, self.from_scores)
        return _softmax(self.slope * values + self.shift, possible)


def calibrate(rows: Rows, output: np.ndarray, from_scores: bool) -> Calibration:
    """Minimise the log loss of `output`, of shape (rows, 1, classes), which was predicted out of fold."""
    if (counted := np.flatnonzero(rows.weight_or_ones)).size:
        rows, output = rows.take(counted), output[counted]
    values, possible = _logits(output[:, 0], from_scores)
    weight = rows.weight_or_ones * possible[np.arange(len(rows)), rows.y]
    weight = weight * len(rows) / (weight.sum() or 1.0)
    # Softened targets, after Platt, keep the slope finite where the classes separate.
    doubt = 1 / (len(rows) + 2)
    targets = (1 - doubt) * rows.targets + doubt * possible / possible.sum(axis=1, keepdims=True)

    def loss_and_gradient(theta: np.ndarray) -> tuple[float, np.ndarray]:
        proba = _softmax(theta[0] * values + theta[1:], possible)
        error = weight[:, None] * (proba - targets)
        loss = -weight @ (targets * np.log(proba + 1e-300)).sum(axis=1) + theta[1:] @ theta[1:] / 2
        return loss, np.r_[(error * values).sum(), error.sum(axis=0) + theta[1:]]

    # Out of fold, a useless model leans away from each row's own class. A negative slope would make that a signal.
    bounds = [(0, None), *[(None, None)] * rows.task.width]
    start = np.r_[1.0, np.zeros(rows.task.width)]
    theta = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return Calibration(from_scores, float(theta[0]), theta[1:])


def _logits(output: np.ndarray, from_scores: bool) -> tuple[np.ndarray, np.ndarray]:
    """Finite logits, and which classes the model can give at all."""
    possible = ~np.isneginf(output)
    return (np.where(possible, output, 0.0) if from_scores else np.log(output + _PROBABILITY_FLOOR)), possible


def _softmax(logits: np.ndarray, possible: np.ndarray) -> np.ndarray:
    return softmax(np.where(possible, logits, -np.inf), axis=-1)
