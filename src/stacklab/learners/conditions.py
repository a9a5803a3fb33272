"""Parameters that are searched, and passed, only when others have certain values."""

from graphlib import CycleError, TopologicalSorter

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.learners.space import Dimension, Params, Space


def with_conditions_checked(space: Space, fixed: Params, where: str) -> Space:
    """The space with each parameter after those that it depends on. Conditions on `fixed` parameters are settled."""
    if not any(dimension.when for dimension in space.values()):
        return space
    for name, dimension in space.items():
        for other, values in (dimension.when or {}).items():
            if other not in space and other not in fixed:
                raise unknown_name(f"parameter in {where}.{name}.when:", other, [*space, *fixed])
            if other in space and (absent := [value for value in values if value not in space[other]]):
                raise StacklabError(f"{where}.{name}.when asks for {other}={absent[0]}, which is not in its space.")
    try:
        order = list(TopologicalSorter({name: list(each.when or {}) for name, each in space.items()}).static_order())
    except CycleError as error:
        raise StacklabError(f"{where}: the conditions go in a circle: {' -> '.join(error.args[1])}.") from None
    checked: Space = {}
    for name in filter(space.__contains__, order):
        open_ones = {other: values for other, values in (space[name].when or {}).items() if other in checked}
        settled = {other: values for other, values in (space[name].when or {}).items() if other not in checked}
        if all(other not in space and fixed[other] in values for other, values in settled.items()):
            checked[name] = space[name].model_copy(update={"when": open_ones or None})
    return checked


def is_active(dimension: Dimension, chosen: Params) -> bool:
    return all(other in chosen and chosen[other] in values for other, values in (dimension.when or {}).items())


def active_part(params: Params, space: Space) -> Params:
    """Without the parameters whose conditions do not hold."""
    active: Params = {}
    for name in filter(params.__contains__, space):
        if is_active(space[name], active):
            active[name] = params[name]
    return active
