"""Samplers that try every combination, and so need a finite space."""

from typing import Any

import numpy as np
from optuna.samplers import BruteForceSampler, GridSampler

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.learners.factory import Call
from stacklab.learners.space import Dimension, Space

GRID = "search_space"


def is_exhaustive(sampler: Call | None) -> bool:
    return is_grid(sampler) or _is_a(sampler, BruteForceSampler)


def is_grid(sampler: Call | None) -> bool:
    return _is_a(sampler, GridSampler)


def space_for(sampler: Call | None, space: Space, learner: str) -> Space:
    """What the sampler searches. A grid has the values that it names, and all of any other parameter's."""
    if sampler is None or not is_exhaustive(sampler):
        return space
    grid = _grid_of(sampler)
    if endless := [name for name, each in space.items() if name not in grid and each.is_interval and not each.is_whole]:
        in_grid = f"list its values in tuning.sampler.{GRID}, " if is_grid(sampler) else ""
        raise StacklabError(
            f"{sampler.target.__name__} tries every value, and '{learner}' has an endless range of {endless[0]}. "
            f"Give learner.{learner}.space.{endless[0]} choices or a step, {in_grid}or fix it in params."
        )
    if not is_grid(sampler):
        return space
    return {
        name: Dimension(choices=list(grid.get(name) or _values(each)), when=each.when) for name, each in space.items()
    }


def check_grid(sampler: Call | None, parameters: list[str]) -> None:
    """Refuse values for a parameter that no learner has in its space or its params."""
    if sampler is not None and (idle := [name for name in _grid_of(sampler) if name not in parameters]):
        raise unknown_name(f"searched parameter in tuning.sampler.{GRID}:", idle[0], parameters)


def _grid_of(sampler: Call) -> dict[str, Any]:
    if not is_grid(sampler):
        return {}
    grid: Any = sampler.arguments.get(GRID) or next(iter(sampler.positional), {})
    if not isinstance(grid, dict) or not all(isinstance(values, list) and values for values in grid.values()):
        raise StacklabError(f"tuning.sampler.{GRID} must have a list of values for each parameter.")
    return grid


def _values(dimension: Dimension) -> list[Any]:
    if dimension.choices is not None:
        return dimension.choices
    (low, high), step = dimension.extremes, dimension.step or 1
    return list(dict.fromkeys(dimension.nearest(float(value)) for value in np.arange(low, high + step / 2, step)))


def _is_a(call: Call | None, kind: type) -> bool:
    return call is not None and isinstance(call.target, type) and issubclass(call.target, kind)
