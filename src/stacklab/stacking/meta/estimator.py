"""Any scikit-learn estimator as the second level."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import softmax

from stacklab.core.classification import gives_scores
from stacklab.core.names import INTERCEPT
from stacklab.core.task import Task
from stacklab.learners.factory import Copy
from stacklab.learners.learner import Configuration, Learner, Model
from stacklab.stacking.meta.base import Matrix, MetaLearner, Weight


@dataclass(frozen=True)
class EstimatorBlend:
    """A fitted estimator whose features are the members."""

    model: Model
    task: Task

    def predict(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        output = self.model.predict(np.hstack([self.task.as_features(Z), features]))[:, 0]
        return softmax(output, axis=1) if output.shape[1] > 1 and gives_scores(self.model.estimator) else output

    def weights(self, members: list[str], features: list[str]) -> list[Weight]:
        """Those of a linear model that has one coefficient per member."""
        estimator, names = self.model.estimator, [*members, *features, INTERCEPT]
        values = np.r_[np.ravel(getattr(estimator, "coef_", [])), np.ravel(getattr(estimator, "intercept_", 0.0))]
        is_linear = getattr(estimator, "coef_", None) is not None and len(values) == len(names)
        return [Weight(*pair) for pair in zip(names, values.tolist(), strict=True)] if is_linear else []


class AnyEstimator(MetaLearner):
    """The meta-learner that a `_target_`, or an estimator passed in Python, becomes."""

    passthrough: ClassVar = "one_hot"

    factory: Any

    @property
    def learner(self) -> Learner:
        return Learner("the meta-learner", self.factory, is_users=isinstance(self.factory, Copy))

    def fit(self, matrix: Matrix) -> EstimatorBlend:
        rows = matrix.rows.with_features(np.hstack([matrix.rows.task.as_features(matrix.Z), matrix.rows.X]))
        return EstimatorBlend(self.learner.fit(self.learner.prepare(rows), Configuration(), matrix.seed), rows.task)
