"""Pools probabilities by a weighted product, which is free to correct the blend's confidence."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from stacklab.stacking.meta_learners.base import Matrix, Weight
from stacklab.stacking.meta_learners.pool import Pool

_PROBABILITY_FLOOR = 1e-4
"""Added before the logarithm, so that no member can veto a class."""


@dataclass(frozen=True)
class WeightedProduct:
    """The members' probabilities, each raised to its weight, multiplied and normalised."""

    coefficients: np.ndarray

    def predict(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        return softmax(_logs(Z) @ self.coefficients, axis=1)

    def weights(self, members: list[str], features: list[str]) -> list[Weight]:
        return [Weight(*pair) for pair in zip(members, self.coefficients.tolist(), strict=True)]


class ClassPool(Pool):
    def fit(self, matrix: Matrix) -> WeightedProduct:
        logs, weight, targets = _logs(matrix.Z), matrix.weight[:, None], matrix.rows.targets
        penalty, shares = self.penalty(matrix), self.shares_of(-np.einsum("rcm,rc->rm", logs, targets), matrix)

        def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            log_proba, offset = log_softmax(logs @ coefficients, axis=1), coefficients - shares
            gradient = np.tensordot(weight * (np.exp(log_proba) - targets), logs, 2) + 2 * penalty * offset
            return penalty * offset @ offset - np.vdot(weight * targets, log_proba), gradient

        bounds = [(0, None)] * len(shares)
        best = minimize(loss_and_gradient, shares, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-9)
        return WeightedProduct(best.x)


def _logs(Z: np.ndarray) -> np.ndarray:
    """Of shape (rows, classes, members)."""
    return np.log(np.ascontiguousarray(Z.swapaxes(1, 2)) + _PROBABILITY_FLOOR)
