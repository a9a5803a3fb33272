"""The meta-learners for classes."""

import numpy as np
from scipy.optimize import minimize

from stacklab.core.metrics import SMALLEST_PROBABILITY
from stacklab.core.task import Task
from stacklab.stacking.meta_learners.base import Matrix, MetaLearner, WeightedSum
from stacklab.stacking.meta_learners.convex import Convex, Greedy, NextLosses, picked
from stacklab.stacking.meta_learners.least_squares import SuperLearner
from stacklab.tasks.classification.logistic import Logistic
from stacklab.tasks.classification.metrics import log_losses
from stacklab.tasks.classification.per_class import ModelTree, MultiResponse
from stacklab.tasks.classification.pool import ClassPool


def methods(task: Task) -> dict[str, type[MetaLearner]]:
    for_any_number: dict[str, type[MetaLearner]] = {
        "greedy": ClassGreedy,
        "simplex": ClassSimplex,
        "pool": ClassPool,
        "logistic": Logistic,
        "mlr": MultiResponse,
        "model_tree": ModelTree,
    }
    return for_any_number | {"super_learner": SuperLearner} if task.width == 2 else for_any_number


class ClassGreedy(Greedy):
    def next_losses(self, matrix: Matrix) -> NextLosses:
        return _next_log_losses(matrix) if matrix.metric.row_loss is log_losses else super().next_losses(matrix)


class ClassSimplex(Convex):
    """The weights with the least log loss."""

    def fit(self, matrix: Matrix) -> WeightedSum:
        weights = _least_log_loss(matrix)
        return WeightedSum(weights / weights.sum())


def _next_log_losses(matrix: Matrix) -> NextLosses:
    likelihood, weight = np.ascontiguousarray(_likelihood(matrix).T), matrix.weight
    blends = np.empty_like(likelihood)  # Allocating it at every step would take longer than the logarithms.

    def losses(counts: np.ndarray) -> np.ndarray:
        np.add(picked(counts, likelihood), likelihood, out=blends)
        return np.log(counts.sum() + 1) - np.log(blends, out=blends) @ weight

    return losses


def _likelihood(matrix: Matrix) -> np.ndarray:
    """Each member's probability of each row's true class, of shape (rows, members)."""
    return np.maximum(matrix.Z[np.arange(len(matrix.rows)), :, matrix.rows.y], SMALLEST_PROBABILITY)


def _least_log_loss(matrix: Matrix) -> np.ndarray:
    """The w >= 0 that minimises log loss + sum(w) sums to 1 by itself, which leaves only bounds to keep."""
    likelihood = _likelihood(matrix)
    likelihood /= likelihood.max(axis=1, keepdims=True)
    weight, members = matrix.weight, likelihood.shape[1]
    # At the optimum a row's blend is at least its weight. Below that a straight line stands in for the logarithm,
    # whose pole would throw the line search off.
    floor = np.maximum(weight, 1e-12) / 2

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        blend = likelihood @ weights
        safe = np.maximum(blend, floor)
        return weights.sum() - weight @ (np.log(safe) + (blend - safe) / safe), 1 - (weight / safe) @ likelihood

    start, bounds = np.full(members, 1 / members), [(0, None)] * members
    options = {"ftol": 1e-15, "gtol": 1e-10, "maxls": 50}
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
