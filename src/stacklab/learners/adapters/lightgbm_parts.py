"""Predicting with a large LightGBM model a few trees at a time.

LightGBM takes each row through all the trees. The processor is quicker if it sees the same few trees for every row.
"""

import math
from dataclasses import dataclass
from functools import reduce
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from stacklab.core.rows import Features

_FEWEST_TREES = 16
_TREES_A_COLUMN = 0.5
"""Each part reads the rows again, so a wide table gets larger parts."""
_FEWEST_ROWS = 500
_OTHER_WAYS_TO_PREDICT = ("sigmoid", "reg_sqrt", "pred_early_stop")


def in_parts(estimator: Any, X: Features) -> Any:
    """A stand-in for the estimator, if its prediction is a plain sum of trees and there is time to gain."""
    is_plain = (
        np.shape(X)[0] >= _FEWEST_ROWS
        and type(estimator) in (lightgbm.LGBMRegressor, lightgbm.LGBMClassifier)
        and estimator.__sklearn_is_fitted__()
        and estimator.objective is None
        and estimator.boosting_type == "gbdt"
        and estimator.get_params().keys().isdisjoint(_OTHER_WAYS_TO_PREDICT)
        and (isinstance(X, np.ndarray) or _holds_codes(X, estimator.booster_))
    )
    if not is_plain:
        return estimator
    return _Numbers(estimator) if isinstance(estimator, lightgbm.LGBMRegressor) else _Classes(estimator)


def _holds_codes(X: Features, booster: lightgbm.Booster) -> bool:
    """Whether it is a table whose values are what the trees split on: float32, and categories that are their codes."""
    if not isinstance(X, pd.DataFrame):
        return False
    categories = [getattr(kind, "categories", None) for kind in X.dtypes if kind != np.float32]
    fitted = booster.pandas_categorical or []
    return len(categories) == len(fitted) and all(
        own is not None and list(own) == known == list(range(len(known)))
        for own, known in zip(categories, fitted, strict=True)
    )


@dataclass(frozen=True)
class _Numbers:
    estimator: Any

    def predict(self, X: np.ndarray | pd.DataFrame) -> np.ndarray:
        X = np.ascontiguousarray(X.to_numpy(np.float32) if isinstance(X, pd.DataFrame) else X)
        booster, threads = self.estimator.booster_, self.estimator.n_jobs
        rounds = self.estimator.best_iteration_ or booster.current_iteration()
        step = math.ceil(max(_FEWEST_TREES, _TREES_A_COLUMN * X.shape[1]) / booster.num_model_per_iteration())
        parts = [(start, min(step, rounds - start)) for start in range(0, rounds, step)]
        return reduce(np.add, (booster.predict(X, *part, raw_score=True, num_threads=threads or 0) for part in parts))


@dataclass(frozen=True)
class _Classes:
    estimator: Any

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator.classes_

    def predict_proba(self, X: np.ndarray | pd.DataFrame) -> np.ndarray:
        scores = _Numbers(self.estimator).predict(X)
        return softmax(scores, axis=1) if scores.ndim == 2 else expit(np.column_stack([-scores, scores]))
