"""The work unit: tune and fit one learner on one fold. It takes plain data and returns arrays."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from stacklab.core.errors import describe
from stacklab.core.folds import Fold
from stacklab.core.metrics import Metric
from stacklab.core.rows import Features, Rows, SharedFeatures, row_blocks, take_features
from stacklab.learners.evaluation import TuningProblem
from stacklab.learners.fitting_rows import folds_within, with_weight
from stacklab.learners.learner import Configuration, Learner
from stacklab.learners.model import Model
from stacklab.learners.space import Params
from stacklab.stacking.variants import Variants
from stacklab.tuning.history import History
from stacklab.tuning.search import Tuning
from stacklab.tuning.study import Study, require_finite

REFIT = "refit"
SHARED = "shared"


@dataclass(frozen=True, eq=False)
class Unit:
    """All that one piece of work is given. Its cache key is a hash of this."""

    learner: Learner
    label: str
    """A fold's number; `refit` for the fit on all training rows; or `shared` for a study over all the folds."""
    features: SharedFeatures
    train: np.ndarray
    """The positions in `features` of the split's training rows."""
    test: np.ndarray | None
    """The positions of the rows to predict with the final models."""
    rows: Rows
    """The training rows, without their features."""
    folds: list[Fold]
    """The folds whose held-out rows this unit predicts."""
    final: Literal["refit", "folds"] | None
    """Which of this unit's models, if any, predict new rows."""
    tuning: Tuning
    metric: Metric
    seed: int
    keep_models: bool = False
    variants: Variants | None = None
    """Other versions of the test rows, which it predicts too."""
    given: np.ndarray | None = None
    """The predictions, if they were made elsewhere."""
    earlier: History | None = None
    """The trials of the same unit with a smaller study. They save fits, and change no result."""

    @property
    def trials(self) -> int:
        """The size of its study."""
        is_searched = self.learner.space and self.tuning.kind != "none"
        return self.learner.search.trials_of(self.tuning.trials) if is_searched else 0

    @property
    def targets(self) -> list[Any]:
        """The classes and functions that a config chose for it."""
        return [type(self.rows.task), *self.learner.targets, *self.metric.targets, *self.tuning.targets]

    def training(self, positions: np.ndarray | None = None) -> Rows:
        """Some or all of the training rows, with their features."""
        rows, train = (
            (self.rows, self.train) if positions is None else (self.rows.take(positions), self.train[positions])
        )
        return rows.with_features(self.features.take(train))


@dataclass(frozen=True)
class UnitResult:
    """Predictions have the shape (rows, members, width)."""

    held: np.ndarray | None = None
    """For the held-out rows of the unit's folds, one fold after another."""
    test: np.ndarray | None = None
    varied: np.ndarray | None = None
    """The same as `test`, for each variant of the test rows, on a leading axis."""
    params: list[Params] = field(default_factory=list)
    """The parameters with which each kept configuration was fitted."""
    trial_numbers: list[int] | None = None
    """The trial of each kept configuration, if every trial is a member."""
    models: list[list[Model]] = field(default_factory=list)
    """For each final fit, a model per configuration."""
    trials: list[dict[str, Any]] = field(default_factory=list)
    studies: list[dict[str, Any]] = field(default_factory=list)
    space: dict[str, dict[str, Any] | None] = field(default_factory=dict)
    """What its study searched."""
    history: History | None = None
    seconds: float = 0.0
    failure: str | None = None


def compute(unit: Unit) -> UnitResult:
    """It never raises when a learner fails. The result says what went wrong."""
    if unit.given is not None:
        held = np.concatenate([held for _, held in unit.folds])
        given = unit.given[:, None]
        return UnitResult(given[held], given[len(unit.rows) :], params=[{"file": unit.learner.file}])
    started = time.perf_counter()
    studies: list[Study] = []
    try:
        result = _shared(unit, studies) if unit.label == SHARED else _single(unit, studies)
    except (Exception, SystemExit) as error:
        result = UnitResult(failure=describe(error))
    if studies and studies[0].learner.space:
        result = replace(result, trials=studies[0].records(), studies=studies[0].summary(), space=studies[0].searched())
        if result.failure is None and not unit.keep_models:
            result = replace(result, history=studies[0].history())
    return replace(result, seconds=time.perf_counter() - started + sum(study.replayed_seconds for study in studies))


def predict_members(models: list[Model], X: Features, raw: Features = None) -> np.ndarray:
    """The models must have been fitted on the same prepared rows, since X is encoded once for all of them."""
    X = raw if raw is not None and models[0].takes_raw else X
    if len(blocks := row_blocks(X.shape[0])) > 1:
        return np.concatenate([predict_members(models, take_features(X, block)) for block in blocks])
    encoded = models[0].encoder.transform(X)
    return np.concatenate([model.predict_encoded(encoded) for model in models], axis=1)


def _single(unit: Unit, studies: list[Study]) -> UnitResult:
    """Tune and fit on one fold's fitting rows. Only `shared` tuning may use the held-out rows, to stop early."""
    rows = with_weight(unit.training(unit.folds[0][0] if unit.folds else None))
    learner = unit.learner.with_space({}) if unit.tuning.kind == "none" else unit.learner
    configuration = Configuration()
    if learner.space or learner.calibrate:
        folds = folds_within(rows, unit.tuning.inner_folds, unit.seed)
        problem = TuningProblem(learner, rows, folds, unit.metric, unit.seed, exact=learner.calibrate)
        studies.append(Study(problem, unit.tuning, unit.earlier))
        studies[0].run()
        configuration = studies[0].chosen.configuration
    held = unit.training(unit.folds[0][1]) if unit.folds else None
    models = _fit(unit, rows, [configuration], held if unit.tuning.kind == "shared" else None)
    return UnitResult(
        held=None if held is None else models[0].unflattered(_predict(models, held.X)),
        test=_predict(models, unit.features.take(unit.test)) if unit.test is not None else None,
        varied=_varied(unit, [models]),
        params=[learner.estimator.fixed | configuration.params | (models[0].settled or {})],
        models=[models] if unit.keep_models and unit.final else [],
    )


def _shared(unit: Unit, studies: list[Study]) -> UnitResult:
    """One study on the stacking folds, whose trials' predictions are the out-of-fold matrix."""
    keep_all = unit.tuning.keep == "all" and bool(unit.learner.space)
    asks_folds = unit.test is not None and unit.final == "folds"
    rows, test_features = unit.training(), None if unit.test is None else unit.features.take(unit.test)
    problem = TuningProblem(
        unit.learner,
        rows,
        unit.folds,
        unit.metric,
        unit.seed,
        test=test_features if asks_folds else None,
        stops_on_folds=True,
    )
    studies.append(study := Study(problem, unit.tuning, unit.earlier))
    study.run()
    kept = study.kept
    configurations = [trial.configuration for trial in kept]
    predicted = [trial.predictions for trial in kept if trial.predictions is not None]

    models, test = [], None
    if unit.final == "refit":
        models = [_fit(unit, rows, configurations)]
        test = None if unit.test is None else _predict(models[0], test_features)
    elif asks_folds:
        test = require_finite(np.concatenate([np.mean(each.tests, axis=0) for each in predicted], axis=1))
    if unit.final == "folds" and (unit.keep_models or unit.variants):
        models = [_fit(unit, rows.take(fit), configurations, rows.take(held)) for fit, held in unit.folds]
    return UnitResult(
        held=np.concatenate([each.held for each in predicted], axis=1),
        test=test,
        varied=_varied(unit, models),
        params=[unit.learner.estimator.fixed | configuration.params for configuration in configurations],
        trial_numbers=[trial.number for trial in kept] if keep_all else None,
        models=models if unit.keep_models else [],
    )


def _fit(unit: Unit, rows: Rows, configurations: list[Configuration], held: Rows | None = None) -> list[Model]:
    """Early stopping may use the `held` rows."""
    prepared = unit.learner.prepare(rows, unit.seed)
    stop_on = None
    if held and unit.learner.limits.early_stopping:
        stop_on = held.with_features(prepared.encoder.transform_by_blocks(held.X))
    distinct = {id(each): each for each in configurations}  # A repeated trial is fitted once.
    models = {
        key: unit.learner.fit(prepared, configuration, unit.seed, stop_on) for key, configuration in distinct.items()
    }
    return [models[id(configuration)] for configuration in configurations]


def _varied(unit: Unit, fits: list[list[Model]]) -> np.ndarray | None:
    if unit.variants is None or unit.test is None:
        return None
    versions = unit.variants.of(unit.features.take(unit.test))
    return np.array([np.mean([_predict(models, X) for models in fits], axis=0) for X in versions])


def _predict(models: list[Model], X: Features) -> np.ndarray:
    return require_finite(predict_members(models, X))
