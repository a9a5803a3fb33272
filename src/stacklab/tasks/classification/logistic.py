"""Logistic regression on the members' class probabilities."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import PositiveFloat
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from stacklab.core.names import INTERCEPT
from stacklab.preprocessing.encoding import side_by_side
from stacklab.stacking.meta_learners.base import Matrix, MetaLearner, Weight, choose_on_folds
from stacklab.tasks.classification.target import ClassTarget
from stacklab.tasks.classification.task import probability_features

_GRID = (10.0, 60.0, 300.0, 1500.0, 10000.0)
"""C times the rows' total weight, so that the choice does not depend on the unit of the weights."""


@dataclass(frozen=True)
class LogisticBlend:
    target: ClassTarget
    coefficients: np.ndarray
    """A row per class present, with the intercept last. Of two classes, the first one's row is all zero."""

    def predict(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        logits = (
            side_by_side(probability_features(Z), features) @ self.coefficients[:, :-1].T + self.coefficients[:, -1]
        )
        return self.target.decode(softmax(logits, axis=1))[:, 0]

    def weights(self, members: list[str], features: list[str]) -> list[Weight]:
        labels = [str(label) for label in self.target.classes]
        if len(labels) == 2:
            return [Weight(*pair) for pair in zip([*members, *features, INTERCEPT], self.coefficients[-1], strict=True)]
        names = [*(f"{member}:{label}" for member in members for label in labels), *features, INTERCEPT]
        return [
            Weight(name, value, labels[position])
            for position, row in zip(self.target.present, self.coefficients, strict=True)
            for name, value in zip(names, row, strict=True)
        ]


class Logistic(MetaLearner):
    penalty: Literal["l1", "l2"] = "l2"
    C: PositiveFloat | None = None

    @property
    def takes_sparse(self) -> bool:
        return True

    def fit(self, matrix: Matrix) -> LogisticBlend:
        total = matrix.rows.weight_or_ones.sum()
        grid = tuple(C / total for C in _GRID) if self.C is None else (self.C,)
        best = choose_on_folds(matrix, grid, lambda part: self._path(part, grid, tolerance=1e-3))
        return self._path(matrix, (grid[best],), tolerance=1e-6)[0]

    def _path(self, matrix: Matrix, grid: tuple[float, ...], tolerance: float) -> list[LogisticBlend]:
        target, columns = (
            ClassTarget(np.asarray(matrix.rows.task.labels), np.unique(matrix.rows.y)),
            side_by_side(probability_features(matrix.Z), matrix.rows.X),
        )
        if target.is_constant:
            return [LogisticBlend(target, np.zeros((1, columns.shape[1] + 1)))] * len(grid)
        solver = {"l1_ratio": 1.0, "solver": "saga", "tol": tolerance * 10} if self.penalty == "l1" else {}
        model = LogisticRegression(tol=tolerance, max_iter=2000, warm_start=True, random_state=matrix.seed)
        blends = []
        for C in grid:
            model.set_params(C=C, **solver).fit(columns, matrix.rows.y, sample_weight=matrix.rows.weight)
            rows = np.column_stack([model.coef_, model.intercept_])
            blends.append(LogisticBlend(target, np.vstack([np.zeros_like(rows), rows]) if len(rows) == 1 else rows))
        return blends
