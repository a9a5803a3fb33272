"""Predicting with a large LightGBM model a few trees at a time.

LightGBM takes each row through all the trees. If those do not fit in the processor's cache, that takes twice as long.
"""

from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from scipy.special import expit, softmax

from stacklab.core.rows import Features

_LEAVES_AT_ONCE = 6000
_FEWEST_ROWS = 500
_OTHER_WAYS_TO_PREDICT = ("sigmoid", "reg_sqrt", "pred_early_stop")


def in_parts(estimator: Any, X: Features) -> Any:
    """A stand-in for the estimator, if its prediction is a plain sum of trees and there is time to gain."""
    is_plain = (
        isinstance(X, np.ndarray)
        and len(X) >= _FEWEST_ROWS
        and type(estimator) in (lightgbm.LGBMRegressor, lightgbm.LGBMClassifier)
        and estimator.__sklearn_is_fitted__()
        and estimator.objective is None
        and estimator.boosting_type == "gbdt"
        and estimator.get_params().keys().isdisjoint(_OTHER_WAYS_TO_PREDICT)
    )
    if not is_plain:
        return estimator
    return _Numbers(estimator) if isinstance(estimator, lightgbm.LGBMRegressor) else _Classes(estimator)


@dataclass(frozen=True)
class _Numbers:
    estimator: Any

    def predict(self, X: np.ndarray) -> np.ndarray:
        booster, threads = self.estimator.booster_, self.estimator.n_jobs
        rounds = self.estimator.best_iteration_ or booster.current_iteration()
        step = max(1, _LEAVES_AT_ONCE // (self.estimator.num_leaves * booster.num_model_per_iteration()))
        parts = [(start, min(step, rounds - start)) for start in range(0, rounds, step)]
        return np.sum([booster.predict(X, *part, raw_score=True, num_threads=threads or 0) for part in parts], axis=0)


@dataclass(frozen=True)
class _Classes:
    estimator: Any

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator.classes_

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        scores = _Numbers(self.estimator).predict(X)
        return softmax(scores, axis=1) if scores.ndim == 2 else expit(np.column_stack([-scores, scores]))
