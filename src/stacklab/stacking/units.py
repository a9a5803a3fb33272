"""The work unit: tune and fit one learner on one fold. It takes plain data and returns arrays."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from stacklab.core.errors import describe
from stacklab.core.folds import Fold, inner_folds
from stacklab.core.metrics import Metric
from stacklab.core.rows import Features, Rows, take_features
from stacklab.learners.evaluation import TuningProblem
from stacklab.learners.learner import Configuration, Learner, Model
from stacklab.learners.space import Params
from stacklab.tuning.study import Study, require_finite

REFIT = "refit"
SHARED = "shared"


@dataclass(frozen=True)
class Tuning:
    kind: Literal["nested", "shared", "none"] = "nested"
    trials: int = 20
    inner_folds: int = 3
    keep: Literal["best", "all"] = "best"


@dataclass(frozen=True, eq=False)
class Unit:
    learner: Learner
    label: str
    """A fold's number; `refit` for the fit on all training rows; or `shared` for a study over all the folds."""
    rows: Rows
    """All the training rows of the split."""
    folds: list[Fold]
    """Those whose held-out rows this unit predicts."""
    test: Rows | None
    """Rows to predict with the final models. Their targets are blanked."""
    final: Literal["refit", "folds"] | None
    """Which of this unit's models, if any, predict new rows."""
    tuning: Tuning
    metric: Metric
    seed: int
    keep_models: bool = False


@dataclass(frozen=True)
class UnitResult:
    """Predictions have the shape (rows, members, width)."""

    held: np.ndarray | None = None
    """For the held-out rows of the unit's folds, one fold after another."""
    test: np.ndarray | None = None
    params: list[Params] = field(default_factory=list)
    """Of each configuration kept."""
    trial_numbers: list[int] | None = None
    """Of each configuration kept, where every trial is a member."""
    models: list[list[Model]] = field(default_factory=list)
    """For each final fit, a model per configuration."""
    trials: list[dict[str, Any]] = field(default_factory=list)
    seconds: float = 0.0
    failure: str | None = None


def compute(unit: Unit) -> UnitResult:
    """Never raises for a learner's fault: the result says what went wrong."""
    started = time.perf_counter()
    studies: list[Study] = []
    try:
        result = _shared(unit, studies) if unit.label == SHARED else _single(unit, studies)
    except Exception as error:
        result = UnitResult(failure=describe(error))
    is_search = unit.tuning.kind != "none" and unit.learner.space
    trials = [record for study in studies for record in study.records()] if is_search else []
    return replace(result, trials=trials, seconds=time.perf_counter() - started)


def predict_members(models: list[Model], X: Features) -> np.ndarray:
    """From models that were fitted on the same prepared rows."""
    encoded = models[0].encoder.transform(X)
    return np.concatenate([model.predict_encoded(encoded) for model in models], axis=1)


def _single(unit: Unit, studies: list[Study]) -> UnitResult:
    """Tune and fit on one fold's fitting rows, so that nothing about its held-out rows reaches the model."""
    rows = unit.rows.take(unit.folds[0][0]) if unit.folds else unit.rows
    learner = replace(unit.learner, space={}) if unit.tuning.kind == "none" else unit.learner
    configuration = Configuration()
    if learner.space or learner.calibrate:
        folds = inner_folds(rows, unit.tuning.inner_folds, unit.seed)
        studies.append(Study(TuningProblem(learner, rows, folds, unit.metric, unit.seed, exact=learner.calibrate)))
        studies[0].run(_budget(unit))
        configuration = studies[0].best.configuration
    models = _fit(unit, rows, [configuration])
    return UnitResult(
        held=_predict(models, take_features(unit.rows.X, unit.folds[0][1])) if unit.folds else None,
        test=_predict(models, unit.test.X) if unit.test is not None else None,
        params=[learner.fixed | configuration.params],
        models=[models] if unit.keep_models and unit.final else [],
    )


def _shared(unit: Unit, studies: list[Study]) -> UnitResult:
    """One study on the stacking folds, whose trials' predictions are the out-of-fold matrix."""
    keep_all = unit.tuning.keep == "all" and bool(unit.learner.space)
    asks_folds = unit.test is not None and unit.final == "folds"
    test_features = unit.test.X if unit.test is not None else None
    problem = TuningProblem(
        unit.learner, unit.rows, unit.folds, unit.metric, unit.seed, test=test_features if asks_folds else None
    )
    studies.append(study := Study(problem, prune=not keep_all))
    study.run(_budget(unit))
    kept = study.completed if keep_all else [study.best]
    configurations = [trial.configuration for trial in kept]
    outcomes = [trial.outcome for trial in kept if trial.outcome is not None]

    models, test = [], None
    if unit.final == "refit":
        models = [_fit(unit, unit.rows, configurations)]
        test = None if unit.test is None else _predict(models[0], test_features)
    elif asks_folds:
        test = require_finite(np.concatenate([np.mean(outcome.tests, axis=0) for outcome in outcomes], axis=1))
    if unit.final == "folds" and unit.keep_models:
        models = [_fit(unit, unit.rows.take(fit), configurations) for fit, _ in unit.folds]
    return UnitResult(
        held=np.concatenate([outcome.held for outcome in outcomes], axis=1),
        test=test,
        params=[unit.learner.fixed | configuration.params for configuration in configurations],
        trial_numbers=[trial.number for trial in kept] if keep_all else None,
        models=models if unit.keep_models else [],
    )


def _budget(unit: Unit) -> int:
    return min(unit.tuning.trials, unit.learner.trials or unit.tuning.trials)


def _fit(unit: Unit, rows: Rows, configurations: list[Configuration]) -> list[Model]:
    prepared = unit.learner.prepare(rows)
    distinct = {
        id(configuration): configuration for configuration in configurations
    }  # A repeated trial shares its own.
    models = {key: unit.learner.fit(prepared, configuration, unit.seed) for key, configuration in distinct.items()}
    return [models[id(configuration)] for configuration in configurations]


def _predict(models: list[Model], X: Features) -> np.ndarray:
    return require_finite(predict_members(models, X))
