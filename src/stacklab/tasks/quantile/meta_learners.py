"""For each quantile, weights that are at least 0 and sum to 1, with the least pinball loss."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog

from stacklab.core.task import Task
from stacklab.stacking.meta_learners.base import Matrix, MetaLearner, Weight
from stacklab.stacking.meta_learners.convex import Convex


def methods(task: Task) -> dict[str, type[MetaLearner]]:
    return {"simplex": QuantileSimplex}


@dataclass(frozen=True)
class PerQuantileSums:
    """What `QuantileSimplex` fits."""

    labels: list[str]
    coefficients: np.ndarray
    """A row per quantile, and a column per member."""

    def predict(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        return np.sort(np.einsum("nmq,qm->nq", Z, self.coefficients), axis=1)

    def weights(self, members: list[str], features: list[str]) -> list[Weight]:
        rows = zip(self.labels, self.coefficients.tolist(), strict=True)
        return [Weight(name, value, label) for label, row in rows for name, value in zip(members, row, strict=True)]


class QuantileSimplex(Convex):
    def fit(self, matrix: Matrix) -> PerQuantileSums:
        labels, residuals = matrix.rows.task.label_texts or [], matrix.rows.y[:, None, None] - matrix.Z
        weight = matrix.weight * len(matrix.rows)
        shares = [_least_pinball(residuals[:, :, n], weight, float(level)) for n, level in enumerate(labels)]
        return PerQuantileSums(labels, np.array(shares))


def _least_pinball(residuals: np.ndarray, weight: np.ndarray, level: float) -> np.ndarray:
    """The dual has a constraint for each member, and not for each row. The weights are its multipliers."""
    rows, members = residuals.shape
    scaled = residuals / (np.abs(residuals).mean(axis=0).min() or np.abs(residuals).max() or 1.0)
    bounds = np.vstack([np.outer(weight, [level - 1, level]), [-np.inf, np.inf]])
    constraints = np.column_stack([-scaled.T, np.ones(members)])
    solved = linprog(np.r_[np.zeros(rows), -1], constraints, np.zeros(members), bounds=bounds, method="highs-ipm")
    shares = np.maximum(-solved.ineqlin.marginals, 0)
    return shares / shares.sum()
