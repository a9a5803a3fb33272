"""One regression per class on the members' probabilities of that class, normalised to sum to 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeInt, PositiveFloat
from sklearn.tree import DecisionTreeRegressor

from stacklab.stacking.meta_learners.base import Matrix, MetaLearner, Weight, choose_on_folds
from stacklab.stacking.meta_learners.least_squares import solve_non_negative
from stacklab.tasks.classification.task import probability_features

_FLOOR = 1e-4
"""The smallest probability of a class.

A regression can go negative, which does not mean that the class is impossible.
"""


@dataclass(frozen=True)
class PerClassSums:
    """What `MultiResponse` fits."""

    labels: list[str]
    coefficients: np.ndarray
    """A row per class: a weight per member, then one per feature."""

    def responses(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        return np.column_stack([_inputs(Z, features, c) @ row for c, row in enumerate(self.coefficients)])

    def predict(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        responses = self.responses(Z, features)
        return _normalised(np.maximum(responses, _FLOOR) if features.shape[1] else responses)

    def weights(self, members: list[str], features: list[str]) -> list[Weight]:
        return [
            Weight(name, value, label)
            for label, row in zip(self.labels, self.coefficients.tolist(), strict=True)
            for name, value in zip(members + features, row, strict=True)
        ]


class MultiResponse(MetaLearner):
    """Multi-response linear regression with non-negative weights (Ting and Witten 1999)."""

    quick: ClassVar = True

    def fit(self, matrix: Matrix) -> PerClassSums:
        coefficients = [
            solve_non_negative(_inputs(matrix.Z, matrix.rows.X, c), indicator, matrix.weight, len(matrix.members))
            for c, indicator in enumerate(matrix.rows.targets.T)
        ]
        return PerClassSums(matrix.rows.task.label_texts or [], np.array(coefficients))


@dataclass(frozen=True)
class ModelTrees:
    """What `ModelTree` fits."""

    root: PerClassSums
    trees: list[DecisionTreeRegressor]
    """One per class, or none where the root's model was best."""
    corrections: list[np.ndarray]
    """For each tree, a row per node: how its linear model differs from the root's, with the intercept last."""

    def predict(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        responses = self.root.responses(Z, features)
        for c, (tree, correction) in enumerate(zip(self.trees, self.corrections, strict=True)):
            leaves = tree.apply(np.hstack([probability_features(Z), features]))
            responses[:, c] += (_with_ones(_inputs(Z, features, c)) * correction[leaves]).sum(axis=1)
        return _normalised(np.clip(responses, _FLOOR, 1))

    def weights(self, members: list[str], features: list[str]) -> list[Weight]:
        return []


class ModelTree(MetaLearner):
    """Per class, a tree over all the probabilities with a linear model in each leaf (after Džeroski and Ženko 2004).

    Leaves shrink towards the root's model, in place of M5's smoothing; the depth is chosen on the stacking folds.
    """

    max_depth: NonNegativeInt = 2
    shrinkage: PositiveFloat = 3.0

    def fit(self, matrix: Matrix) -> ModelTrees:
        depths = range(self.max_depth + 1)
        best = choose_on_folds(matrix, depths, lambda part: self._at_depths(part, depths))
        return self._at_depths(matrix, [depths[best]])[0]

    def _at_depths(self, matrix: Matrix, depths: Sequence[int]) -> list[ModelTrees]:
        root = MultiResponse().fit(matrix)
        return [self._grow(matrix, root, depth) for depth in depths]

    def _grow(self, matrix: Matrix, root: PerClassSums, depth: int) -> ModelTrees:
        features = matrix.rows.X
        weight = matrix.rows.weight_or_ones
        residuals = matrix.rows.targets - root.responses(matrix.Z, features)
        columns = np.hstack([probability_features(matrix.Z), features])
        trees, corrections = [], []
        for c in range(matrix.rows.task.width if depth else 0):
            tree = DecisionTreeRegressor(max_depth=depth, min_weight_fraction_leaf=0.05, random_state=matrix.seed)
            trees.append(tree.fit(columns, matrix.rows.targets[:, c], sample_weight=weight))
            inputs, leaves = _with_ones(_inputs(matrix.Z, features, c)), tree.apply(columns)
            nodes = range(tree.tree_.node_count)
            corrections.append(np.array([self._ridge(inputs, residuals[:, c], weight * (leaves == n)) for n in nodes]))
        return ModelTrees(root, trees, corrections)

    def _ridge(self, inputs: np.ndarray, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
        inputs, y, weight = inputs[weight > 0], y[weight > 0], weight[weight > 0]
        weighted = inputs.T * weight
        return np.linalg.solve(weighted @ inputs + self.shrinkage * np.eye(inputs.shape[1]), weighted @ y)


def _inputs(Z: np.ndarray, features: np.ndarray, c: int) -> np.ndarray:
    return np.hstack([Z[:, :, c], features])


def _with_ones(columns: np.ndarray) -> np.ndarray:
    return np.column_stack([columns, np.ones(len(columns))])


def _normalised(responses: np.ndarray) -> np.ndarray:
    responses = np.where(responses.any(axis=1, keepdims=True), responses, 1.0)
    return responses / responses.sum(axis=1, keepdims=True)
