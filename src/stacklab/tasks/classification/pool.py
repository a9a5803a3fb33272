"""Pools probabilities by a weighted product, which is free to correct the blend's confidence."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from stacklab.stacking.meta_learners.base import Matrix, Weight
from stacklab.stacking.meta_learners.pool import Pool

_PROBABILITY_FLOOR = 1e-4
"""Added before the logarithm, so that no member can veto a class."""
_MOST_BY_CHANCE, _ROWS_AGAINST_A_FLOOR = 0.5, 10.0
_TINY = 1e-100


@dataclass(frozen=True)
class WeightedProduct:
    """The members' probabilities, each raised to its weight, multiplied and normalised."""

    coefficients: np.ndarray
    floors: np.ndarray | None = None
    """Each class's least probability. The product shares out the rest."""

    def predict(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        product = softmax(_logs(Z) @ self.coefficients, axis=1)
        return product if self.floors is None else (1 - self.floors.sum()) * product + self.floors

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
        return _with_floors(best.x, matrix, shares, penalty) if self.floors else WeightedProduct(best.x)


def _with_floors(start: np.ndarray, matrix: Matrix, shares: np.ndarray, penalty: float) -> WeightedProduct:
    """Some rows get a class by chance. Without a floor for those, the product would have to doubt every other row."""
    logs, weight, targets = _logs(matrix.Z), matrix.weight, matrix.rows.targets
    price = _ROWS_AGAINST_A_FLOOR / matrix.rows.weight_or_ones.sum()

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients, floors = np.split(values, [len(start)])
        product, offset = softmax(logs @ coefficients, axis=1), coefficients - shares
        of_product = (product * targets).sum(axis=1) + _TINY
        likelihood = (1 - floors.sum()) * of_product + targets @ floors
        pull = weight / likelihood
        by_weight = np.tensordot(((1 - floors.sum()) * pull * of_product)[:, None] * (product - targets), logs, 2)
        loss = penalty * offset @ offset + price * floors.sum() - weight @ np.log(likelihood)
        return loss, np.r_[by_weight + 2 * penalty * offset, price + pull @ of_product - pull @ targets]

    classes = targets.shape[1]
    bounds = [(0, None)] * len(start) + [(0, _MOST_BY_CHANCE / classes)] * classes
    best = minimize(loss_and_gradient, np.r_[start, np.zeros(classes)], jac=True, bounds=bounds, tol=1e-10)
    return WeightedProduct(*np.split(best.x, [len(start)]))


def _logs(Z: np.ndarray) -> np.ndarray:
    """Of shape (rows, classes, members)."""
    return np.log(np.ascontiguousarray(Z.swapaxes(1, 2)) + _PROBABILITY_FLOOR)
