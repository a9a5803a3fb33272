"""Scores parameters on prepared folds. This is the plain path, for any estimator. See also `tuning/fast_paths`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stacklab.core.folds import Fold
from stacklab.core.metrics import Metric
from stacklab.core.rows import Features, Rows, take_features
from stacklab.learners.fitting_rows import with_weight
from stacklab.learners.learner import Configuration, Learner, Prepared
from stacklab.learners.space import Params, Space


@dataclass(frozen=True, eq=False)
class TuningProblem:
    """The learner, rows, folds and metric of one study."""

    learner: Learner
    rows: Rows
    folds: list[Fold]
    metric: Metric
    seed: int
    exact: bool = True
    """False where trials only have to be ranked, so that an estimate of their loss will do."""
    test: pd.DataFrame | None = None
    """More rows for every fold's model to predict."""
    stops_on_folds: bool = False
    """Whether boosting may stop early on the rows that it then predicts."""

    @property
    def has_constant_fold(self) -> bool:
        """Whether some fold's fitting rows leave nothing to learn, as those of one class do."""
        rows = self.rows.with_features(None)
        return any(rows.task.target(with_weight(rows.take(fit)).y).is_constant for fit, _ in self.folds)


@dataclass(frozen=True, eq=False)
class PreparedFold:
    """A fold after preprocessing."""

    fit: Prepared
    query: Features
    """The held-out rows, then any test rows, encoded."""
    n_held: int
    stop_on: Rows | None = None


@dataclass(frozen=True)
class TrialPredictions:
    """A trial so far. Outputs have the shape (rows, members, width), and are not yet calibrated."""

    params: Params
    rows: Rows
    held: np.ndarray
    tests: list[np.ndarray]
    """One per fold."""


class Evaluator:
    """Predicts a study's folds with any parameters. The folds are preprocessed once for all trials."""

    def __init__(self, problem: TuningProblem) -> None:
        self.problem = problem
        self.learner = problem.learner

    @property
    def space(self) -> Space:
        """What the sampler has to choose. A subclass leaves out what it can settle by itself."""
        fewest = min(np.count_nonzero(self.problem.rows.weight_or_ones[fit]) for fit, _ in self.problem.folds)
        return self.learner.adapter.possible(self.learner.space, int(fewest))

    def to_fit(self, scored: Params) -> Params:
        """The parameters of the fit that follows a trial."""
        return scored

    def evaluate(self, params: Params) -> Iterator[TrialPredictions]:
        """The predictions after each fold, so that a poor trial can be given up."""
        outputs = []
        for fold in self.folds:
            outputs.append(self.predict(fold, params))
            yield self.gathered(params, outputs)

    def predict(self, fold: PreparedFold, params: Params) -> np.ndarray:
        model = self.learner.fit(fold.fit, Configuration(params), self.problem.seed, fold.stop_on)
        return model.unflattered(model.output(fold.query))

    def loss(self, trial: TrialPredictions) -> float:
        """If a fit gives several members, this is the loss of the best."""
        return float(self.problem.metric.loss(trial.rows, trial.held.swapaxes(0, 1)).min())

    def gathered(self, params: Params, outputs: list[np.ndarray]) -> TrialPredictions:
        """The trial so far, from the outputs for the first folds."""
        pairs = list(zip(self.folds, outputs, strict=False))
        held = np.concatenate([output[: fold.n_held] for fold, output in pairs])
        rows = self.held_rows.take(np.arange(len(held)))
        return TrialPredictions(params, rows, held, [output[fold.n_held :] for fold, output in pairs])

    @cached_property
    def folds(self) -> list[PreparedFold]:
        return [self._prepare(fit, held) for fit, held in self.problem.folds]

    @cached_property
    def held_rows(self) -> Rows:
        return self.problem.rows.with_features(None).take(np.concatenate([held for _, held in self.problem.folds]))

    def _prepare(self, fit: np.ndarray, held: np.ndarray) -> PreparedFold:
        prepared = self.learner.prepare(self.problem.rows.take(fit), self.problem.seed)
        query = take_features(self.problem.rows.X, held)
        if self.problem.test is not None:
            query = pd.concat([query, self.problem.test])
        encoded, stop_on = prepared.encoder.transform_by_blocks(query), None
        if self.problem.stops_on_folds and self.learner.limits.early_stopping:
            held_features = take_features(encoded, np.arange(len(held)))
            stop_on = self.problem.rows.with_features(None).take(held).with_features(held_features)
        return PreparedFold(prepared, encoded, len(held), stop_on)
