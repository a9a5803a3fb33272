"""Forests: a trial grows a few trees per fold, and its loss is extrapolated to a whole forest's."""

from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor

from stacklab.learners.evaluation import Evaluator, PreparedFold, TrialPredictions, TuningProblem
from stacklab.learners.space import Params

_TRIAL_TREES = {RandomForestRegressor: 6, ExtraTreesRegressor: 6, RandomForestClassifier: 12, ExtraTreesClassifier: 12}
_TREE_PARAMS = {"max_features", "min_samples_leaf", "min_samples_split", "max_depth", "max_leaf_nodes", "criterion"}
_MOST_ROWS_PER_TREE = 2000


def evaluator(problem: TuningProblem) -> Evaluator | None:
    learner = problem.learner
    covered = (
        not problem.exact
        and learner.is_plain(*_TRIAL_TREES, but=_TREE_PARAMS | {"n_estimators", "random_state", "n_jobs"})
        and learner.space.keys() <= _TREE_PARAMS
    )
    return ForestEvaluator(problem) if covered else None


class ForestEvaluator(Evaluator):
    """Its outputs have three members: the small forest, and each half of it."""

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem)
        self._trees = _TRIAL_TREES[type(self.learner.sample)]
        self._outputs: dict[tuple[PreparedFold, str], np.ndarray] = {}

    def loss(self, trial: TrialPredictions) -> float:
        """The excess loss of m trees over an infinite forest falls as 1/m. So the halves show how much is left."""
        whole, *halves = self.problem.metric.loss(trial.rows, trial.held.swapaxes(0, 1))
        still_to_gain = max(0.0, 1 - self._trees / self.learner.sample.n_estimators)
        metric, estimate = self.problem.metric, whole - still_to_gain * (np.mean(halves) - whole)
        if metric.perfect is None:
            return float(estimate)
        return float(max(estimate, -metric.perfect if metric.higher_is_better else metric.perfect))

    def to_fit(self, scored: Params) -> Params:
        return {name: value for name, value in scored.items() if name != "n_estimators"}

    def gathered(self, params: Params, outputs: list[np.ndarray]) -> TrialPredictions:
        return super().gathered(params | {"n_estimators": self._trees}, outputs)

    def predict(self, fold: PreparedFold, params: Params) -> np.ndarray:
        tree_params = {name: getattr(self.learner.sample, name) for name in sorted(_TREE_PARAMS)} | params
        if isinstance(share := tree_params["max_features"], float) and 0 < share <= 1:
            # Many shares come to the same number of features, and so to the same trees.
            tree_params["max_features"] = max(1, int(share * fold.query.shape[1]))
        key = (fold, repr(tree_params))
        if key not in self._outputs:
            self._outputs[key] = self._small_forest(fold, tree_params)
        return self._outputs[key]

    def _small_forest(self, fold: PreparedFold, tree_params: Params) -> np.ndarray:
        rows, target = fold.fit.rows, fold.fit.target
        X, query, y = rows.X.astype(np.float32, order="F"), fold.query.astype(np.float32), target.encode(rows.y)
        # Every trial gets the same bags, so that their differences are not luck.
        bags = np.random.default_rng(self.problem.seed)
        tree = type(self.learner.sample.estimator)(**tree_params, random_state=np.random.RandomState(self.problem.seed))
        weight = 1.0 if rows.weight is None else rows.weight
        outputs = np.array(
            [_grow(tree, X, y, weight * self._bag(len(rows), bags), query, first=n == 0) for n in range(self._trees)]
        )
        forests = [outputs.mean(axis=0), outputs[::2].mean(axis=0), outputs[1::2].mean(axis=0)]
        if hasattr(tree, "predict_proba"):  # A few trees rule a class out far more often than a whole forest does.
            forests = [forest + 1 / self.learner.sample.n_estimators for forest in forests]
        return np.concatenate([target.decode(forest) for forest in forests], axis=1)

    def _bag(self, rows: int, rng: np.random.Generator) -> np.ndarray:
        drawn = rng.choice(rows, min(rows, _MOST_ROWS_PER_TREE), replace=self.learner.sample.bootstrap)
        return np.bincount(drawn, minlength=rows).astype(float)


def _grow(tree: Any, X: np.ndarray, y: np.ndarray, weight: np.ndarray, query: np.ndarray, first: bool) -> np.ndarray:
    with config_context(skip_parameter_validation=not first, assume_finite=not first):  # A quarter of a small fit.
        tree.fit(X, y, weight, check_input=False)
    return getattr(tree, "predict_proba", tree.predict)(query, check_input=False)
