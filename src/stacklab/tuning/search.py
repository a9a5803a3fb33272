"""Optuna's side of a study: its sampler proposes parameters, and its pruner says when to give a trial up."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import optuna
from optuna.pruners import BasePruner, WilcoxonPruner
from optuna.samplers import BaseSampler

from stacklab.core.errors import StacklabError, describe
from stacklab.learners.conditions import is_active
from stacklab.learners.factory import TARGET, Call, check_arguments, parameters_of, parse_calls, targets_in
from stacklab.learners.search import Search
from stacklab.learners.space import Dimension, Params, Space
from stacklab.tuning.grids import GRID, is_grid

_TRIALS_TO_REHEARSE = 12
"""Enough to get past any sampler's random trials."""
_RANDOM_TRIALS = 8
"""Optuna's ten would be half of a usual study."""
_SURVIVING_PERCENT = {"nested": 20, "shared": 50}
"""A trial that is not near the best on a third of the rows seldom wins. A shared study's first fold says less."""

Propose = Callable[[optuna.Trial], Params]


@dataclass(frozen=True)
class Tuning:
    """How each learner's parameters are chosen."""

    kind: Literal["nested", "shared", "none"] = "nested"
    trials: int = 20
    inner_folds: int = 3
    keep: Literal["best", "all"] = "best"
    select: Literal["best", "margin"] = "margin"
    pruner: Call | None = None
    sampler: Call | None = None
    random_trials: int = _RANDOM_TRIALS
    """Before the default sampler learns. It must not follow `trials`, so that a larger study begins as a smaller."""

    def of_learner(self, search: Search) -> "Tuning":
        """A learner whose studies are always small has two fifths of its trials at random."""
        few = min(self.random_trials, max(3, (search.most_trials or math.inf) * 2 / 5))
        return replace(self, trials=search.trials_of(self.trials), random_trials=int(few))

    @property
    def targets(self) -> list[Any]:
        return list(targets_in([self.pruner, self.sampler]))

    @property
    def prunes_by_fold(self) -> bool:
        """Whether the pruner compares trials fold by fold. Other pruners get the value over the folds so far."""
        return self.keep != "all" and WilcoxonPruner in targets_in(self.pruner)


def search(
    objective: Callable[[optuna.Trial, Params], float],
    space: Space,
    starts: list[Params],
    tuning: Tuning,
    seed: int,
    maximize: bool,
    propose: Propose | None = None,
) -> optuna.Study:
    """Call `objective` with `tuning.trials` sets of parameters, the starts first. A sampler may end it sooner.

    `propose` draws the parameters, if a space cannot describe them.
    """
    propose = propose or partial(proposed_from, space)
    with quiet():
        study = optuna.create_study(
            study_name=str(seed),  # Hyperband assigns trials to brackets by it.
            direction="maximize" if maximize else "minimize",
            sampler=_sampler(tuning, space, seed),
            pruner=_pruner(tuning),
        )
        for start in starts:
            study.enqueue_trial({name: _stored(space[name], value) for name, value in start.items()})
        study.optimize(lambda trial: objective(trial, propose(trial)), n_trials=tuning.trials)
    return study


def proposed_from(space: Space, trial: optuna.Trial, aliases: Mapping[str, str] | None = None) -> Params:
    """`aliases` are the names under which Optuna is to know some parameters."""
    params: Params = {}
    for name, dimension in space.items():
        if is_active(dimension, params):
            params[name] = _suggested(trial, (aliases or {}).get(name, name), dimension)
    return params


def parse_part(key: Literal["pruner", "sampler"], keys: dict[str, Any] | None) -> Call | None:
    """`tuning.pruner` or `tuning.sampler`, tried out so that a mistake or a missing package shows before any fit."""
    if keys is None:
        return None
    base, example = (BasePruner, "pruners.NopPruner") if key == "pruner" else (BaseSampler, "samplers.RandomSampler")
    if TARGET not in keys:
        raise StacklabError(f"tuning.{key} needs a {TARGET}, such as optuna.{example}.")
    call = parse_calls(keys)
    check_arguments(call, list(call.arguments), f"tuning.{key}")
    try:
        if key == "sampler" and is_grid(call):  # It is made for each learner's space.
            return call
        if not isinstance(call.build({}), base):
            raise StacklabError(f"it is no {key} of Optuna's. Name one such as optuna.{example}.")
        space = dict.fromkeys("ab", Dimension(low=0, high=9))
        search(lambda _, params: params["a"], space, [], Tuning(trials=_TRIALS_TO_REHEARSE, **{key: call}), 0, False)
    except Exception as error:  # Any class can be named.
        raise StacklabError(f"tuning.{key}: {describe(error)}") from error
    return call


def _sampler(tuning: Tuning, space: Space, seed: int) -> BaseSampler:
    if tuning.sampler is None:
        return optuna.samplers.TPESampler(seed=seed, n_startup_trials=tuning.random_trials, multivariate=True)
    if not is_grid(tuning.sampler):
        return _seeded(tuning.sampler, seed).build({})
    grid = {name: [_stored(values, choice) for choice in values.extremes] for name, values in space.items()}
    return _seeded(replace(tuning.sampler, positional=()), seed).build({GRID: grid})


def _seeded(call: Call, seed: int) -> Call:
    """It and any sampler inside it get the seed, unless they have one."""
    arguments = {name: _seeded(own, seed) if isinstance(own, Call) else own for name, own in call.arguments.items()}
    positional = tuple(_seeded(own, seed) if isinstance(own, Call) else own for own in call.positional)
    if "seed" in parameters_of(call.target)[0] and arguments.get("seed") is None:
        arguments["seed"] = seed
    return replace(call, arguments=arguments, positional=positional)


def _pruner(tuning: Tuning) -> BasePruner:
    if tuning.keep == "all":
        return optuna.pruners.NopPruner()
    if tuning.pruner is None:
        return optuna.pruners.PercentilePruner(_SURVIVING_PERCENT.get(tuning.kind, 50), n_startup_trials=2)
    return tuning.pruner.build({})


@contextmanager
def quiet() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def _suggested(trial: optuna.Trial, name: str, dimension: Dimension) -> Any:
    if dimension.choices is not None:
        options = [_stored(dimension, choice) for choice in dimension.choices]
        return dimension.choices[options.index(trial.suggest_categorical(name, options))]
    low, high = dimension.extremes
    if dimension.is_whole:
        return int(trial.suggest_int(name, low, high, log=dimension.log, step=int(dimension.step or 1)))
    return float(trial.suggest_float(name, low, high, log=dimension.log, step=dimension.step))


def _stored(dimension: Dimension, value: Any) -> Any:
    """Optuna takes only plain values as choices, and confuses 1 with 1.0. Other choices are stored by position."""
    if (choices := dimension.choices) is None:
        return value
    are_plain = all(isinstance(choice, str | int | float | None) for choice in choices)
    return value if are_plain and len(set(choices)) == len(choices) else list(map(repr, choices)).index(repr(value))
