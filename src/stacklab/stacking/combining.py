"""Fitting a meta-learner on a layer's members, and cross-validating it."""

from dataclasses import dataclass, replace

import numpy as np

from stacklab.core.rows import Features, take_features
from stacklab.learners.encoding import Encoder
from stacklab.stacking.meta.base import Blend, Matrix, MetaLearner, Weight


@dataclass(frozen=True)
class Combiner:
    """A fitted meta-learner, with the encoding of any features that pass through."""

    blend: Blend
    members: list[str]
    encoder: Encoder | None

    def predict(self, Z: np.ndarray, X: Features) -> np.ndarray:
        return self.blend.predict(Z, np.empty((len(Z), 0)) if self.encoder is None else self.encoder.transform(X))

    def weights(self) -> list[Weight]:
        features = [] if self.encoder is None else self.encoder.names
        distinct = [f"{name} (feature)" if name in self.members else name for name in features]
        return self.blend.weights(self.members, distinct)


def fit_combiner(meta: MetaLearner, matrix: Matrix) -> Combiner:
    """Encode any features that pass through, and fit the meta-learner."""
    if matrix.rows.weight is not None and 0 < np.count_nonzero(matrix.rows.weight) < len(matrix.rows):
        matrix = matrix.take(np.flatnonzero(matrix.rows.weight))  # Or a fold could be left with no weight at all.
    encoder = None if matrix.rows.X is None or meta.passthrough is None else Encoder(meta.passthrough)
    features = np.empty((len(matrix.rows), 0)) if encoder is None else encoder.fit_transform(matrix.rows)
    return Combiner(meta.fit(replace(matrix, rows=matrix.rows.with_features(features))), matrix.members, encoder)


def cross_validate(meta: MetaLearner, matrix: Matrix) -> np.ndarray:
    """Each row's prediction by a meta-learner that was fitted without it; NaN for rows that no fold holds out."""
    predictions = np.full((len(matrix.rows), matrix.rows.task.width), np.nan)
    for fit, held in matrix.folds_for(quick=meta.quick):
        combiner = fit_combiner(meta, matrix.take(fit))
        predictions[held] = combiner.predict(matrix.Z[held], take_features(matrix.rows.X, held))
    return predictions
