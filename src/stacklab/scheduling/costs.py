"""How long work units will take, and how much memory, from the table's shape alone."""

import math

from stacklab.learners.cost import ROUNDS_OF_A_COST
from stacklab.scheduling.features import encoded_columns, encoding_seconds, fitted_columns
from stacklab.scheduling.machine import slowness
from stacklab.scheduling.rounds import expected_rounds
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import SHARED, Unit

# Measured on the reference machine.
_SECONDS_OF_OPTUNA_A_TRIAL = 0.004
_SECONDS_TO_SCORE_A_SPLIT, _SECONDS_TO_SCORE_A_NUMBER = 0.1, 3e-6
_BYTES_OF_A_PROCESS, _BYTES_OF_A_CELL = 4e8, 8
_COPIES_OF_THE_TABLE, _COPIES_OF_AN_ENCODING = 3, 6


def unit_seconds(unit: Unit, rounds: float | None = None) -> float:
    """The time on one core of this machine. `rounds` replaces the guess at where boosting will stop."""
    return reference_seconds(unit, rounds) * slowness()


def reference_seconds(unit: Unit, rounds: float | None = None) -> float:
    """The same, on the machine on which the costs were measured."""
    learner, tuning = unit.learner, unit.tuning
    trials = 0 if tuning.kind == "none" or not learner.space else learner.search.trials_of(tuning.trials)
    if learner.space.keys() == {learner.adapter.rounds}:
        trials = min(trials, 1)  # One fit shows every number of rounds.
    fitting = _shared_study_seconds if unit.label == SHARED else _fold_seconds
    seconds = fitting(unit, trials, rounds) + trials * _SECONDS_OF_OPTUNA_A_TRIAL
    return seconds + _seconds_around_the_fits(unit, rounds)


def scoring_seconds(data: SplitData, learners: int) -> float:
    """The time of the second stage on one split."""
    numbers = len(data.rows) * data.rows.task.width * learners
    return (_SECONDS_TO_SCORE_A_SPLIT + _SECONDS_TO_SCORE_A_NUMBER * numbers) * slowness()


def peak_bytes(units: list[Unit], workers: int) -> float:
    """The memory of the driver and its workers together."""
    table = max(len(unit.features.X) * unit.features.X.shape[1] for unit in units)
    encoding = max(len(unit.rows) * encoded_columns(unit) for unit in units)
    processes = 1 if workers == 1 else 1 + workers
    cells = _COPIES_OF_THE_TABLE * table + workers * _COPIES_OF_AN_ENCODING * encoding
    return processes * _BYTES_OF_A_PROCESS + cells * _BYTES_OF_A_CELL


def _fold_seconds(unit: Unit, trials: int, rounds: float | None) -> float:
    """One fit, and the fits on inner folds that tune or calibrate it."""
    learner, folds, rows = unit.learner, unit.tuning.inner_folds, _fit_sizes(unit)[0]
    seconds = _fit_seconds(unit, rows, rounds)
    if trials or learner.calibrate:
        inner_fits = folds * max(1.0, trials * learner.cost.trial)
        seconds += inner_fits * _fit_seconds(unit, rows * (1 - 1 / folds), rounds)
        seconds += encoding_seconds(unit, folds * rows)
    return seconds


def _shared_study_seconds(unit: Unit, trials: int, rounds: float | None) -> float:
    """Every trial on every fold, and the refit."""
    cost = unit.learner.cost
    every_fold = sum(_fit_seconds(unit, rows, rounds) for rows in _fit_sizes(unit))
    refit = _fit_seconds(unit, len(unit.rows), rounds) if unit.final == "refit" else 0.0
    return every_fold * max(1.0, trials * (cost.shared_trial or cost.trial)) + refit


def _seconds_around_the_fits(unit: Unit, rounds: float | None) -> float:
    """Encoding all rows, and predicting those that are held out and those of the test."""
    sizes = _fit_sizes(unit)
    tests = 0 if unit.test is None else len(unit.test)
    if unit.variants:
        tests *= len(unit.variants.changes) + 2
    new_rows = sum(len(held) for _, held in unit.folds) + tests * len(sizes)
    predicting = new_rows / 1000 * unit.learner.cost.predict
    return predicting * _length(unit, sizes[0], rounds) + encoding_seconds(unit, new_rows + sum(sizes))


def _fit_seconds(unit: Unit, rows: float, rounds: float | None) -> float:
    learner, cost, task = unit.learner, unit.learner.cost, unit.rows.task
    rows, estimators = min(rows, learner.limits.most_rows or rows), len(learner.estimator.by_column)
    rows *= task.examples_a_row(learner.sample)
    classes = task.width if cost.by_class and task.usage.has_classes and task.width > 2 else 1
    work = cost.scale * (rows / 1000) ** cost.rows * (fitted_columns(unit) / 10) ** cost.columns
    seconds = cost.fixed * math.sqrt(classes) + work * classes  # The classes share much of a round's overhead.
    return seconds * (estimators or 1) * _length(unit, rows, rounds)


def _length(unit: Unit, rows: float, rounds: float | None) -> float:
    """A fit's rounds, relative to those for which its cost is stated."""
    return (rounds or expected_rounds(unit.learner, rows)) / ROUNDS_OF_A_COST


def _fit_sizes(unit: Unit) -> list[int]:
    return [len(fit) for fit, _ in unit.folds] or [len(unit.rows)]
