"""Any scikit-learn estimator as the second level."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from scipy.special import softmax

from stacklab.core.estimators import gives_scores
from stacklab.core.names import INTERCEPT
from stacklab.core.target import Target
from stacklab.core.task import Task
from stacklab.learners.conventions import input_tags
from stacklab.learners.estimator import Estimator
from stacklab.learners.factory import Copy
from stacklab.learners.learner import Configuration, Learner
from stacklab.learners.model import Model
from stacklab.learners.preprocessing import Preprocessing
from stacklab.preprocessing.encoding import side_by_side
from stacklab.stacking.meta_learners.base import Matrix, MetaLearner, Weight


@dataclass(frozen=True)
class EstimatorBlend:
    """A fitted estimator whose features are the members."""

    model: Model
    task: Task

    def predict(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        output = self.model.output(self.inputs(Z, features))[:, 0]
        return softmax(output, axis=1) if output.shape[1] > 1 and gives_scores(self.model.estimator) else output

    def inputs(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        return self.model.encoder.transform(_columns(self.task, self.model.target, Z, features))

    def weights(self, members: list[str], features: list[str]) -> list[Weight]:
        """Those of a linear model: one for each member, or with more than two classes, a set for each class."""
        estimator, target = self.model.estimator, self.model.target
        if getattr(estimator, "coef_", None) is None:
            return []
        table = np.atleast_2d(estimator.coef_.toarray() if sparse.issparse(estimator.coef_) else estimator.coef_)
        labels: list[Any] = [None]
        if target.order is not None and self.task.width > 2:
            members = [column for member in members for column in self.task.columns(member)]
            labels = [(self.task.label_texts or [])[position] for position in target.order[-len(table) :]]
        names = [*members, *features, INTERCEPT]
        if table.shape != (len(labels), len(names) - 1):
            return []
        table = np.column_stack([table, np.broadcast_to(np.ravel(getattr(estimator, "intercept_", 0.0)), len(table))])
        rows = zip(labels, table.tolist(), strict=True)
        return [Weight(name, value, label) for label, row in rows for name, value in zip(names, row, strict=True)]


class AnyEstimator(MetaLearner):
    """The meta-learner that a `_target_`, or an estimator passed in Python, becomes."""

    passthrough: ClassVar = "one_hot"

    factory: Any
    unit_free: bool = False

    @property
    def learner(self) -> Learner:
        estimator = Estimator(self.factory, is_users=isinstance(self.factory, Copy))
        preprocessing = Preprocessing("ordinal", unit_free=True) if self.unit_free else Preprocessing()
        return Learner("the meta-learner", estimator, preprocessing=preprocessing).stopping_as_asked()

    @property
    def targets(self) -> list[Any]:
        return self.learner.targets

    @property
    def takes_sparse(self) -> bool:
        return input_tags(self.learner.sample).sparse

    @property
    def counts_weights(self) -> bool:
        return self.unit_free

    def fit(self, matrix: Matrix) -> EstimatorBlend:
        learner, rows = self.learner, matrix.rows
        rows = rows.with_features(_columns(rows.task, learner.target_for(rows), matrix.Z, rows.X))
        learner = learner.with_preprocessing(recipe="none") if sparse.issparse(rows.X) else learner
        prepared = learner.prepare(rows)
        counted = replace(prepared, rows=replace(prepared.rows, weight=rows.weight))  # Weights keep their scale here.
        return EstimatorBlend(learner.fit(counted, Configuration(), matrix.seed), rows.task)


def _columns(task: Task, target: Target, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
    """With two classes, each member gives the probability of the class that the estimator has as its second."""
    return side_by_side(task.as_features(Z[..., ::-1] if target.order == [1, 0] else Z), features)
