"""How long work units will take, and how much memory, from the table's shape alone."""

import math
import time
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from stacklab.core.rows import SharedFeatures
from stacklab.learners.amounts import RATE
from stacklab.learners.learner import Learner
from stacklab.preprocessing.steps.indicators import MOST_INDICATORS
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import SHARED, Unit


class Cost(NamedTuple):
    """A fit takes `fixed + scale * (rows / 1000) ** rows * (columns / 10) ** columns` seconds, for 100 rounds."""

    fixed: float
    scale: float
    rows: float = 1.0
    columns: float = 1.0
    by_class: bool = False
    """Whether each class has a model of its own."""
    predict: float = 0.001
    """Seconds for 1,000 new rows."""
    trial: float = 0.6
    """The share of a fit that one fold of a trial costs, after pruning and any fast path."""


_UNKNOWN = Cost(0.02, 0.1)
_COSTS = {
    "Dummy": Cost(0.001, 0.0),
    "LinearRegression": Cost(0.002, 0.0005),
    "Ridge": Cost(0.002, 0.0005, trial=0.2),
    "QuantileRegressor": Cost(0.008, 0.035, rows=1.2),
    "Lasso": Cost(0.003, 0.003),
    "ElasticNet": Cost(0.003, 0.003),
    "LogisticRegression": Cost(0.005, 0.002, by_class=True, trial=0.45),
    "GaussianNB": Cost(0.002, 0.0005),
    "Pipeline": Cost(0.005, 0.01, by_class=True),
    "KNeighbors": Cost(0.005, 0.002, rows=1.7, columns=0.6, trial=0.08),
    "SV": Cost(0.002, 0.03, rows=2, columns=0.3, predict=0.02, trial=0.4),
    "LeastSquaresSvm": Cost(0.03, 0.008, columns=0.2, predict=0.004),
    "KernelRidge": Cost(0.01, 0.03, rows=1.3, columns=0.3, predict=0.01),
    "GaussianProcess": Cost(0.02, 0.22, rows=0.7, columns=0.3, predict=0.02),
    "Network": Cost(0.13, 0.04, columns=0.25, predict=0.004),
    "Rpart": Cost(0.003, 0.005, rows=1.2),
    "PrunedSubtrees": Cost(0.05, 0.005, rows=1.2),
    "BestSubsets": Cost(0.05, 0.001),
    "RandomForest": Cost(0.1, 0.13, rows=1.1, columns=0.7, predict=0.015, trial=0.05),
    "ExtraTrees": Cost(0.08, 0.12, rows=1.1, columns=0.7, predict=0.015, trial=0.06),
    "XGB": Cost(0.018, 0.0025, columns=0.6, by_class=True, predict=0.0005, trial=0.25),
    "LGBM": Cost(0.04, 0.009, columns=0.6, by_class=True, predict=0.003),
    "CatBoost": Cost(0.11, 0.018, columns=0.7, by_class=True, predict=0.0003),
}
"""By the start of a class's name. They are fitted to timings of one core, on which `_probe` took this long:"""
_PROBE_SECONDS = 0.012

_SECONDS_A_TRIAL = 0.004
_SECONDS_TO_SCORE_A_SPLIT, _SECONDS_TO_SCORE_A_NUMBER = 0.1, 3e-6
_ENCODING_SECONDS = {"number": 2e-5, "category": 2e-4, "text": 0.02, "crossing": 0.008}
"""For 1,000 cells; crossing for 1,000 rows."""
_ROWS_THAT_SHOW_THE_SHAPE = 5000
_BYTES_OF_A_PROCESS = 4e8


@dataclass(frozen=True)
class Shape:
    """Of a table's features."""

    numbers: int
    levels: dict[str, int]
    """About how many categories each text column has."""


def unit_seconds(unit: Unit, rounds: float | None = None) -> float:
    """On one core of this machine. `rounds` stands in for the guess at where boosting will stop."""
    learner, cost, tuning = unit.learner, cost_of(unit.learner), unit.tuning
    sizes = [len(fit) for fit, _ in unit.folds] or [len(unit.rows)]
    trials = 0 if tuning.kind == "none" or not learner.space else learner.search.trials_of(tuning.trials)

    def fit(rows: float) -> float:
        return _fit_seconds(unit, min(rows, learner.limits.most_rows or rows), rounds)

    tests = 0 if unit.test is None else len(unit.test) * (len(unit.variants.changes) + 2 if unit.variants else 1)
    new_rows = sum(len(held) for _, held in unit.folds) + tests * len(sizes)
    hundreds = (rounds or expected_rounds(learner, sizes[0])) / 100
    seconds = new_rows / 1000 * cost.predict * hundreds + _encoding_seconds(unit, new_rows + sum(sizes))
    if unit.label == SHARED:
        share = max(1.0, trials * max(cost.trial, 0.6 if "Trees" in type(learner.sample).__name__ else 0))
        seconds += sum(map(fit, sizes)) * share + (fit(len(unit.rows)) if unit.final == "refit" else 0)
    else:
        inner = sizes[0] * (1 - 1 / tuning.inner_folds)
        fits = max(float(learner.calibrate or trials > 0), trials * cost.trial) * tuning.inner_folds
        seconds += (
            fit(sizes[0]) + fits * fit(inner) + bool(fits) * _encoding_seconds(unit, tuning.inner_folds * sizes[0])
        )
    return (seconds + trials * _SECONDS_A_TRIAL) * slowness()


def scoring_seconds(spec: StackSpec, data: SplitData) -> float:
    """Of the second stage on one split."""
    numbers = len(data.rows) * data.rows.task.width * len(spec.learners)
    return (_SECONDS_TO_SCORE_A_SPLIT + _SECONDS_TO_SCORE_A_NUMBER * numbers) * slowness()


def peak_bytes(units: list[Unit], workers: int) -> float:
    """Of the driver and its workers together: the table, and each worker's few copies of its widest encoding."""
    table = max(len(unit.features.X) * unit.features.X.shape[1] * 8 for unit in units)
    encoded = max(len(unit.rows) * _columns(unit) * 8 for unit in units)
    return _BYTES_OF_A_PROCESS * (1 + (workers > 1) * workers) + 3 * table + workers * 6 * encoded


def cost_of(learner: Learner) -> Cost:
    name = type(learner.sample).__name__
    return next((cost for start, cost in _COSTS.items() if name.startswith(start)), _UNKNOWN)


def most_rounds(learner: Learner) -> int | None:
    """Of boosting, or a forest's trees; None for other learners."""
    if (name := learner.adapter.rounds) is None:
        return None
    return learner.space[name].extremes[-1] if name in learner.space else learner.sample.get_params().get(name) or 100


def expected_rounds(learner: Learner, rows: float, reach: float = 1.0) -> float:
    """That a fit runs, if boosting goes on gaining for `reach` times the usual. Costs are for 100, which others get."""
    if (most := most_rounds(learner)) is None:
        return 100
    if not learner.limits.early_stopping and learner.adapter.rounds not in learner.space:
        return most
    return min(most, reach * usual_rounds(learner, rows) + (learner.limits.early_stopping or 0))


def usual_rounds(learner: Learner, rows: float) -> float:
    """For which boosting gains. More rows support more."""
    return 10 * math.sqrt(rows / 1000 + 1) / (learner.sample.get_params().get(RATE) or 0.1)


@cache
def slowness() -> float:
    """This machine's time for a mix of Python and array work, over that of the machine that the costs come from."""
    return min(_probe() for _ in range(3)) / _PROBE_SECONDS


def _probe() -> float:
    values, started = np.random.default_rng(0).random(50_000), time.thread_time()
    np.cumsum(values[np.argsort(values, kind="stable")])
    sum(number * number for number in range(100_000))
    return max(time.thread_time() - started, _PROBE_SECONDS / 10)


def _fit_seconds(unit: Unit, rows: float, rounds: float | None) -> float:
    cost, width = cost_of(unit.learner), unit.rows.task.width
    classes = width if cost.by_class and width > 2 and not unit.learner.estimator.by_column else 1
    work = cost.scale * (rows / 1000) ** cost.rows * (_kept_columns(unit) / 10) ** cost.columns
    seconds = cost.fixed * math.sqrt(classes) + work * classes  # The classes share much of a round's overhead.
    return (
        seconds * (len(unit.learner.estimator.by_column) or 1) * (rounds or expected_rounds(unit.learner, rows)) / 100
    )


def _kept_columns(unit: Unit) -> float:
    visible = max(0.0, 1 - len(unit.learner.preprocessing.hidden) / unit.features.X.shape[1])
    return min(visible * _columns(unit), unit.learner.preprocessing.screen or math.inf)


def _columns(unit: Unit) -> float:
    """That the estimator gets. A sparse row counts as wide as it has entries."""
    learner, shape, width = unit.learner, _shape(unit.features), min(5, unit.rows.task.width)
    texts = len(learner.preprocessing.free_text)
    levels = [count for name, count in shape.levels.items() if name not in learner.preprocessing.free_text]
    if learner.preprocessing.recipe == "sparse":
        return 3 * shape.numbers + len(levels) + 25 * texts
    of_categories = {
        "scaled": sum(min(count, MOST_INDICATORS) for count in levels),
        "one_hot": sum(min(count, MOST_INDICATORS) for count in levels),
        "robust": sum(count if count <= 6 else width for count in levels),
        "native": len(levels) * learner.adapter.columns_a_category,
        "crossed": len(levels) * learner.adapter.columns_a_category + 24 + width * (len(levels) + shape.numbers / 2),
    }
    return (
        shape.numbers
        + of_categories.get(learner.preprocessing.recipe, len(levels))
        + texts * (width + learner.preprocessing.text_terms / 10)
    )


def _encoding_seconds(unit: Unit, rows: float) -> float:
    learner, shape = unit.learner, _shape(unit.features)
    counts = {"number": shape.numbers, "category": len(shape.levels), "text": len(learner.preprocessing.free_text)}
    counts["crossing"] = learner.preprocessing.recipe == "crossed"
    return 0.002 + rows / 1000 * sum(count * _ENCODING_SECONDS[kind] for kind, count in counts.items())


def _shape(features: SharedFeatures) -> Shape:
    if "shape" not in features.notes:
        texts = features.X.head(_ROWS_THAT_SHOW_THE_SHAPE).select_dtypes(exclude="number")
        features.notes["shape"] = Shape(features.X.shape[1] - texts.shape[1], texts.nunique().to_dict())
    return features.notes["shape"]
