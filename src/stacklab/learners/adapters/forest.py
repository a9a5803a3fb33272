"""scikit-learn's forests."""

import copy
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import is_classifier

from stacklab.core.rows import Rows
from stacklab.learners.adapters.base import Adapter, FitContext
from stacklab.learners.space import Params

_MOST_ROWS = 5000
"""On more rows, the work around a tree is nothing beside its growing."""
_OTHER_WAYS_TO_GROW = ("class_weight", "max_samples", "n_jobs", "oob_score", "verbose", "warm_start")


class ForestAdapter(Adapter):
    """On a small table, half of a forest's time goes to cloning and checking each tree. This does that only once.

    The forest that comes out is the one that scikit-learn grows from the same seed.
    """

    rounds = "n_estimators"
    fewest_rounds = 25

    def fit(self, estimator: Any, context: FitContext) -> Params:
        if not _is_plain(estimator, context.rows):
            return super().fit(estimator, context)
        trees = estimator.n_estimators
        self.fit_with(estimator.set_params(n_estimators=1), context)
        _add_trees(estimator.set_params(n_estimators=trees), context.rows)
        return {}


def _is_plain(forest: Any, rows: Rows) -> bool:
    return (
        type(forest).__module__.startswith("sklearn.")
        and not any(getattr(forest, name, None) for name in _OTHER_WAYS_TO_GROW)
        and isinstance(forest.random_state, int | None)
        and isinstance(forest.n_estimators, int)
        and forest.n_estimators > 1
        and len(rows) <= _MOST_ROWS
        and rows.weight is None
        and isinstance(rows.X, np.ndarray)
        and rows.X.dtype.kind == "f"
        and bool(np.isfinite(rows.X).all())
    )


def _add_trees(forest: Any, rows: Rows) -> None:
    X, count = rows.X.astype(np.float32, order="F"), len(rows)
    y = (np.searchsorted(forest.classes_, rows.y) if is_classifier(forest) else rows.y).astype(float)
    random = np.random.RandomState(forest.random_state)  # Seeding it again is far quicker than making another.
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for seed in random.randint(np.iinfo(np.int32).max, size=forest.n_estimators)[1:].tolist():
            random.seed(seed)
            bag = np.bincount(random.randint(0, count, count), minlength=count) if forest.bootstrap else None
            random.seed(seed)
            tree = copy.copy(forest.estimators_[0])
            tree.random_state = random
            tree.fit(X, y, bag, check_input=False)
            tree.random_state = seed
            forest.estimators_.append(tree)
