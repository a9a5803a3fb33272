"""The ways to give TunedEstimator its space: a dict, a list of dicts, or a function of an Optuna trial."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.learners.conditions import with_conditions_checked
from stacklab.learners.factory import settable
from stacklab.learners.space import Dimension, Params, Space
from stacklab.tuning.search import Propose, proposed_from

WHICH_SPACE = "(space)"


def parse_space(space: Any, estimator: Any) -> Space:
    if not isinstance(space, Mapping):
        raise StacklabError(
            "space must be a dict, such as {'alpha': {'low': 0.01, 'high': 10.0, 'log': True}}, a list of such dicts, "
            "or a function of an Optuna trial."
        )
    _check_names(space, estimator)
    parsed = {name: Dimension.parse(_as_keys(name, values), f"space.{name}") for name, values in space.items()}
    return with_conditions_checked(parsed, estimator.get_params(), "space")


def proposer(space: Any, estimator: Any) -> Propose | None:
    """For a list or a function, what draws a trial's parameters. A dict needs none."""
    if callable(space):
        return partial(_from_function, space, estimator)
    if isinstance(space, list | tuple) and space:
        return partial(_from_list, [parse_space(each, estimator) for each in space])
    return None


def _from_function(function: Any, estimator: Any, trial: optuna.Trial) -> Params:
    """One that returns nothing stands for the parameters that it suggested."""
    params = trial.params if (returned := function(trial)) is None else returned
    if not isinstance(params, Mapping):
        raise StacklabError(f"space returned a {type(params).__name__}. It must return a dict of parameters.")
    _check_names(params, estimator)
    return dict(params)


def _from_list(spaces: list[Space], trial: optuna.Trial) -> Params:
    """Every space gets an early trial. A parameter whose values differ by space has a name for each."""
    if trial.number == 0:
        for other in range(len(spaces)):
            trial.study.enqueue_trial({WHICH_SPACE: other})
    number = trial.suggest_categorical(WHICH_SPACE, list(range(len(spaces))))
    own = spaces[number]
    differing = {name for name in own if any(other.get(name, own[name]) != own[name] for other in spaces)}
    return proposed_from(own, trial, {name: f"{name} (space {number})" for name in differing})


def _check_names(space: Mapping[str, Any], estimator: Any) -> None:
    known = settable(estimator, [str(name) for name in space])
    for name in space:
        # The parameters of a step that is itself searched are not known yet.
        if name not in known and str(name).rpartition("__")[0] not in space:
            raise unknown_name(f"parameter of {type(estimator).__name__}", name, known)


def _as_keys(name: str, values: Any) -> Any:
    match values:
        case dict() | str():
            return values
        case CategoricalDistribution():
            return {"choices": list(values.choices)}
        case FloatDistribution() | IntDistribution():
            return {
                "low": values.low,
                "high": values.high,
                "log": values.log,
                "step": None if values.log else values.step,
            }
        case list() | range():
            return {"choices": list(values)}
        case np.ndarray():
            return {"choices": values.tolist()}
    # A tuple could mean a range or two choices.
    raise StacklabError(f"space.{name} must be a dict with low and high, a list of choices, or an Optuna distribution.")
