"""XGBoost on Cox's partial likelihood. Its own objective for that leaves the weights out of the sets at risk."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from xgboost import XGBRegressor

from stacklab.learners.estimators import public
from stacklab.learners.estimators.survival.cox import PartialLikelihood, baseline_hazard, risks_of
from stacklab.learners.estimators.survival.follow_up import FollowUp

_LEAST_CURVATURE = 1e-6


@public
class BoostedCox(XGBRegressor):
    """It takes all of XGBoost's parameters but the objective."""

    def __init__(self, *, horizons: Sequence[float] = (1.0,), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.horizons = horizons

    def get_xgb_params(self) -> dict[str, Any]:
        params = super().get_xgb_params()
        del params["horizons"]
        return params | {"base_score": 0.0}

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None, **more: Any) -> Self:
        if more:
            raise ValueError("For survival, XGBoost cannot stop early. Search n_estimators, or use lightgbm.")
        rows = FollowUp.of(y, sample_weight)
        likelihood, named = PartialLikelihood(rows), self.objective

        def gradient_and_curvature(_: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            expected = likelihood.loss_and_expected(scores.astype(float))[1]
            return expected - likelihood.events, expected + _LEAST_CURVATURE

        self.objective = gradient_and_curvature
        try:
            super().fit(X, np.zeros(len(y)))
        finally:
            self.objective = named  # A saved model can hold no function.
        self.baseline_ = baseline_hazard(super().predict(X, output_margin=True), rows, self.horizons)
        return self

    def predict(self, X: Any, **options: Any) -> np.ndarray:
        return risks_of(super().predict(X, output_margin=True, **options), self.baseline_)
