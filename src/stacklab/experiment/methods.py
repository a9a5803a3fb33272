"""The second stage for one split: every method's predictions, on the test rows and cross-validated."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stacklab.core.errors import StacklabError, describe
from stacklab.core.folds import is_in_sample
from stacklab.experiment.experiment import STACK_PREFIX, Experiment
from stacklab.stacking.combining import cross_validate, fit_combiner, matrix_of
from stacklab.stacking.layers import Tower
from stacklab.stacking.meta.base import Matrix, MetaLearner, Weight
from stacklab.stacking.meta.convex import Average, SelectBest
from stacklab.storage.tables import AVERAGE, SELECT_BEST
from stacklab.tuning.study import require_finite

Kind = Literal["learner", "stack", "baseline"]


@dataclass(frozen=True, eq=False)
class Method:
    """Predictions have the shape (rows, width)."""

    name: str
    kind: Kind
    test: np.ndarray
    cv: np.ndarray
    """For the rows that the tower predicts; NaN for those that cannot be cross-validated."""
    weights: list[Weight]


@dataclass(frozen=True, eq=False)
class Level:
    """A layer's matrix, with the same members on the test rows."""

    tower: Tower
    matrix: Matrix
    test: np.ndarray

    def only(self, learners: set[str]) -> "Level":
        kept = [learner in learners for learner in self.matrix.learners]
        return Level(self.tower, self.matrix.only(learners.__contains__), self.test[:, kept])


def methods_of(tower: Tower, experiment: Experiment) -> list[Method]:
    methods = [method for depth in range(len(tower.layers)) for method in _learners(tower, depth, experiment)]
    members, top = _level(tower, 0, experiment), _top(tower, experiment)
    methods += [_combine(STACK_PREFIX + name, "stack", meta, top) for name, meta in experiment.metas.items()]
    methods += [
        _combine(SELECT_BEST, "baseline", SelectBest(), members),
        _combine(AVERAGE, "baseline", Average(), members),
    ]
    return methods


def without_each_learner(tower: Tower, experiment: Experiment) -> dict[str, np.ndarray]:
    """The headline stack's test predictions with each learner left out of its meta-learner."""
    top, meta = _top(tower, experiment), next(iter(experiment.metas.values()))
    learners = dict.fromkeys(top.matrix.learners)
    rests = {learner: top.only(set(learners) - {learner}) for learner in learners if len(learners) > 1}
    return {learner: _apply(experiment.headline, meta, rest)[0] for learner, rest in rests.items()}


def _level(tower: Tower, depth: int, experiment: Experiment, *, passthrough: bool = False) -> Level:
    test = tower.layers[depth].test
    assert test is not None
    return Level(tower, matrix_of(tower, depth, experiment.metric, passthrough=passthrough), test)


def _top(tower: Tower, experiment: Experiment) -> Level:
    return _level(tower, len(tower.layers) - 1, experiment, passthrough=experiment.design.passthrough)


def _learners(tower: Tower, depth: int, experiment: Experiment) -> Iterator[Method]:
    level = _level(tower, depth, experiment)
    for learner in experiment.design.layers[depth]:
        own = level.only({learner.name})
        if len(own.matrix.members) > 1:
            best = _combine(learner.name, "learner", SelectBest(), own)
            yield Method(learner.name, "learner", best.test, best.cv, [])
        if len(own.matrix.members) == 1 or learner.score_members:
            names = own.matrix.members if len(own.matrix.members) != 1 else [learner.name]
            yield from (Method(name, "learner", own.test[:, i], own.matrix.Z[:, i], []) for i, name in enumerate(names))


def _combine(name: str, kind: Kind, meta: MetaLearner, level: Level) -> Method:
    test, weights = _apply(name, meta, level)
    if is_in_sample(level.tower.sample.folds):
        return Method(name, kind, test, np.full_like(level.matrix.Z[:, 0], np.nan), weights)
    with _blamed_on(name):
        return Method(name, kind, test, cross_validate(meta, level.matrix), weights)


def _apply(name: str, meta: MetaLearner, level: Level) -> tuple[np.ndarray, list[Weight]]:
    assert level.tower.sample.test is not None
    with _blamed_on(name):
        combiner = fit_combiner(meta, level.matrix)
        return require_finite(combiner.predict(level.test, level.tower.sample.test.X)), combiner.weights()


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # A user's meta-learner can raise anything.
        raise StacklabError(f"The meta-learner of {name} failed: {describe(error)}") from error
