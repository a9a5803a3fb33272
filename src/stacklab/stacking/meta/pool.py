"""Pooling: non-negative weights that lean towards equal shares, and are free to correct the blend's confidence."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeFloat
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax, softmax

from stacklab.stacking.meta.base import Matrix, MetaLearner, Weight, WeightedSum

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


class Pool(MetaLearner):
    """Minimises the rows' negative log likelihood plus `shrinkage` * |weights - equal shares|²."""

    tasks: ClassVar = ("regression",)
    passthrough: ClassVar = None

    shrinkage: NonNegativeFloat = 8.0

    def fit(self, matrix: Matrix) -> WeightedSum | WeightedProduct:
        return _pool_numbers(matrix, self.shrinkage / matrix.rows.weight_or_ones.sum())


class ClassPool(Pool):
    tasks: ClassVar = ("classification",)

    def fit(self, matrix: Matrix) -> WeightedProduct:
        return _pool_classes(matrix, self.shrinkage / matrix.rows.weight_or_ones.sum())


def _pool_numbers(matrix: Matrix, penalty: float) -> WeightedSum:
    """The likelihood is a normal one, with the best member's error as its standard deviation."""
    Z, y, weight = matrix.Z[:, :, 0], matrix.rows.y, matrix.weight
    members, centre, mean = Z.shape[1], weight @ Z, weight @ y
    root, pull = np.sqrt(weight), np.sqrt(2 * penalty * (weight @ (Z - y[:, None]) ** 2).min())
    system = np.vstack([(Z - centre) * root[:, None], pull * np.eye(members)])
    coefficients = nnls(system, np.r_[(y - mean) * root, np.full(members, pull / members)], maxiter=50 * members)[0]
    return WeightedSum(coefficients, float(mean - centre @ coefficients))


def _pool_classes(matrix: Matrix, penalty: float) -> WeightedProduct:
    logs, weight, targets = _logs(matrix.Z), matrix.weight[:, None], matrix.rows.targets
    equal = np.full(logs.shape[2], 1 / logs.shape[2])

    def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        log_proba, offset = log_softmax(logs @ coefficients, axis=1), coefficients - equal
        gradient = np.tensordot(weight * (np.exp(log_proba) - targets), logs, 2) + 2 * penalty * offset
        return penalty * offset @ offset - np.vdot(weight * targets, log_proba), gradient

    bounds = [(0, None)] * len(equal)
    return WeightedProduct(minimize(loss_and_gradient, equal, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-9).x)


def _logs(Z: np.ndarray) -> np.ndarray:
    """Of shape (rows, classes, members)."""
    return np.log(np.ascontiguousarray(Z.swapaxes(1, 2)) + _PROBABILITY_FLOOR)
