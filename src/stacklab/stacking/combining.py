"""Fitting a meta-learner on a layer's members, and cross-validating it."""

import warnings
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy import sparse

from stacklab.core.errors import StacklabWarning, warn
from stacklab.core.names import INTERCEPT
from stacklab.core.rows import Features, Rows, take_features
from stacklab.core.scales import with_mean_one
from stacklab.preprocessing.encoding import Encoder
from stacklab.preprocessing.recipes import KEEPING_SPARSE, RECIPES, Needs
from stacklab.stacking.meta_learners.base import NO_WEIGHT, Blend, Matrix, MetaLearner, Weight


@dataclass(frozen=True)
class Combiner:
    """A fitted meta-learner, with the encoding of any features that pass through."""

    blend: Blend
    members: list[str]
    encoder: Encoder | None

    def predict(self, Z: np.ndarray, X: Features) -> np.ndarray:
        return self.blend.predict(Z, self.encoded(Z, X))

    def encoded(self, Z: np.ndarray, X: Features) -> Features:
        """The features as the blend takes them."""
        return np.empty((len(Z), 0)) if self.encoder is None else self.encoder.transform(X)

    def weights(self) -> list[Weight]:
        features = [] if self.encoder is None else self.encoder.names
        distinct = [f"{name} (feature)" if name in self.members else name for name in features]
        return self.blend.weights(self.members, distinct)

    def used_members(self, matrix: Matrix) -> list[str]:
        """All but those with a weight of 0. An estimator's `coef_` may mean anything, so the matrix confirms it."""
        weights = self.weights()
        idle = {each.member for each in weights} - {each.member for each in weights if each.value}
        is_used = np.array([member not in idle for member in self.members])
        whole, without = (self.predict(Z, matrix.rows.X) for Z in (matrix.Z, matrix.Z * is_used[:, None]))
        return list(compress(self.members, is_used)) if np.array_equal(whole, without) else self.members


def fit_combiner(meta: MetaLearner, matrix: Matrix) -> Combiner:
    """Encode any features that pass through, and fit the meta-learner."""
    matrix = matrix.with_weight()
    meta, _ = meta.settled(matrix, cross_validate)
    if matrix.rows.weight is not None and meta.counts_weights and 0 < matrix.rows.weight.mean() < 1:
        matrix = replace(matrix, rows=replace(matrix.rows, weight=with_mean_one(matrix.rows.weight)))
    encoder, features = _encoded_features(meta, matrix.rows)
    combiner = Combiner(meta.fit(replace(matrix, rows=matrix.rows.with_features(features))), matrix.members, encoder)
    weights = [weight.value for weight in combiner.weights() if weight.member != INTERCEPT]
    if weights and not any(weights) and np.ptp(matrix.rows.y):
        warn(NO_WEIGHT)
    return combiner


def cross_validate(meta: MetaLearner, matrix: Matrix) -> np.ndarray:
    """Each row's prediction by a meta-learner that was fitted without it; NaN for rows that no fold holds out."""
    predictions = np.full((len(matrix.rows), matrix.rows.task.width), np.nan)
    for fit, held in matrix.folds_for(quick=meta.quick):
        with warnings.catch_warnings(action="ignore", category=StacklabWarning):  # They are about the real fit.
            combiner = fit_combiner(meta, matrix.take(fit))
        predictions[held] = combiner.predict(matrix.Z[held], take_features(matrix.rows.X, held))
    return predictions


def _encoded_features(meta: MetaLearner, rows: Rows) -> tuple[Encoder | None, Features]:
    if rows.X is None or meta.passthrough is None:
        return None, np.empty((len(rows), 0))
    stays_sparse = sparse.issparse(rows.X) and meta.takes_sparse
    steps = KEEPING_SPARSE[meta.passthrough] if stays_sparse else RECIPES[meta.passthrough](Needs())
    return Encoder(steps).fit(rows)
