"""Optuna's side of a study: it proposes parameters and is told how they did."""

from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from stacklab.learners.space import Dimension, Params, Space


class Sampler:
    def __init__(self, space: Space, start: list[Params], trials: int, seed: int) -> None:
        self._space = space
        self._distributions = {name: _distribution(dimension) for name, dimension in space.items()}
        # Optuna's ten random trials would be half of a usual budget.
        tpe = optuna.samplers.TPESampler(
            seed=seed, n_startup_trials=min(10, max(3, trials * 2 // 5)), multivariate=True
        )
        self._study = _quiet_study(tpe)
        for params in start:
            usable = {name: value for name, value in params.items() if name in space and value in space[name]}
            if usable:
                self._study.enqueue_trial({name: _stored(space[name], value) for name, value in usable.items()})

    def ask(self) -> Params:
        self._trial = self._study.ask(self._distributions)
        drawn = self._trial.params
        return {name: _value(dimension, drawn[name]) for name, dimension in self._space.items()}

    def tell(self, state: str, losses: list[float]) -> None:
        """Report on the parameters last asked for, with their loss after each step taken."""
        if state == "complete":
            self._study.tell(self._trial, losses[-1])
        elif state == "pruned":
            self._trial.report(losses[-1], len(losses))
            self._study.tell(self._trial, state=TrialState.PRUNED)
        else:
            self._study.tell(self._trial, float("inf"))  # TPE ignores failed trials, and would return to them.


def _quiet_study(sampler: optuna.samplers.BaseSampler) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    return study


def _distribution(dimension: Dimension) -> BaseDistribution:
    if dimension.choices is not None:
        # By position, because Optuna takes only plain values as choices, and a config may list lists.
        return CategoricalDistribution(range(len(dimension.choices)))
    low, high = dimension.extremes
    if dimension.is_whole:
        return IntDistribution(low, high, log=dimension.log, step=int(dimension.step or 1))
    return FloatDistribution(low, high, log=dimension.log, step=dimension.step)


def _stored(dimension: Dimension, value: Any) -> Any:
    return value if dimension.choices is None else dimension.choices.index(value)


def _value(dimension: Dimension, stored: Any) -> Any:
    if dimension.choices is not None:
        return dimension.choices[stored]
    return int(stored) if dimension.is_whole else float(stored)
