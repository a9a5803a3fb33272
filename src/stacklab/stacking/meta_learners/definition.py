"""From a meta-learner's YAML definition to a MetaLearner for one task."""

from functools import partial
from typing import Any

from pydantic import Field, PositiveInt

from stacklab.core.errors import StacklabError, unknown_name, warn
from stacklab.core.rows import Rows
from stacklab.core.task import Task
from stacklab.core.task_folders import TASKS, module_of, shipped_tasks
from stacklab.core.validation import Section
from stacklab.learners.catalog import merged, spelled
from stacklab.learners.conditions import with_conditions_checked
from stacklab.learners.definition import check_values
from stacklab.learners.factory import TARGET, check_arguments, imported, parse_calls
from stacklab.learners.names import library_of
from stacklab.learners.space import Dimension, Params
from stacklab.stacking.meta_learners.base import MetaLearner
from stacklab.stacking.meta_learners.convex import Average, Greedy, SelectBest
from stacklab.stacking.meta_learners.estimator import AnyEstimator
from stacklab.stacking.meta_learners.searched import Searched

_FOR_EVERY_TASK: dict[str, type[MetaLearner]] = {"greedy": Greedy, "select_best": SelectBest, "average": Average}


class Search(Section):
    """The keys with which any definition asks for a search."""

    space: dict[str, Dimension | None] = Field(default_factory=dict)
    trials: PositiveInt = 20


def default_meta(task: Task, passthrough: bool) -> str:
    return ((passthrough and task.usage.passthrough_meta_learners) or task.usage.meta_learners)[0]


def build_meta(name: str, definition: dict[str, Any], task: Task) -> MetaLearner:
    """A definition names a `method` or a `_target_`, for every task or in a block for each."""
    common = {key: value for key, value in definition.items() if key not in TASKS}
    keys = merged(common, definition.get(task.usage.block) or {})
    if TARGET in keys:
        keys = spelled("meta-learner", name, keys, library_of(imported(keys[TARGET])))
    keys |= keys.pop("params", None) or {}
    asked = Search.parse({key: keys.pop(key) for key in Search.model_fields if key in keys}, f"meta_learner.{name}")
    build = partial(_built, name, keys, task)
    if not (space := {key: values for key, values in asked.space.items() if values is not None}):
        return build({})
    for key, values in space.items():  # So that a misspelt one is refused before any fit.
        build({key: values.extremes[-1]})
    space = with_conditions_checked(space, keys, f"meta_learner.{name}.space")
    start = {key: keys[key] for key, values in space.items() if key in keys and keys[key] in values}
    return Searched(build=build, space=space, trials=asked.trials, start=start)


def _built(name: str, defined: Params, task: Task, params: Params) -> MetaLearner:
    where, keys = f"meta_learner.{name}", defined | params
    if TARGET in keys:
        unit_free = bool(keys.pop("unit_free", False))
        call = parse_calls(keys)
        check_arguments(call, list(call.arguments), where)
        check_values(call, [{}], where)
        return AnyEstimator(factory=call, unit_free=unit_free)
    method = keys.pop("method", None)
    if method in (methods := methods_for(task)):
        return methods[method].parse(keys, where)
    known = {other for kind in shipped_tasks() for other in methods_for(kind(None))}
    if method is not None and method not in known:
        raise unknown_name(f"{where}.method", method, sorted(known))
    unserved = task.name if str(task) == task.name else f"{task.name} ({task})"
    raise StacklabError(
        f"The meta-learner '{name}' does not serve {unserved}. Try {_either(task.usage.meta_learners)}."
    )


def methods_for(task: Task) -> dict[str, type[MetaLearner]]:
    own = module_of(type(task), "meta_learners")
    return _FOR_EVERY_TASK | (own.methods(task) if own else {})


def check_meta(name: str, meta: MetaLearner, rows: Rows, passthrough: bool) -> None:
    """Refuse features or a threshold that it has no use for, and say if it will ignore the weights."""
    meta = meta.build({}) if isinstance(meta, Searched) else meta
    if passthrough and not rows.task.usage.passthrough_meta_learners:
        raise StacklabError(
            f"No meta-learner for {rows.task} takes features. For extra layers, use passthrough=layers."
        )
    if passthrough and meta.passthrough is None:
        raise StacklabError(
            f"passthrough makes no sense with the meta-learner '{name}', whose weights are shares of the members' "
            f"predictions. Use {_either(rows.task.usage.passthrough_meta_learners)}."
        )
    if (
        isinstance(meta, AnyEstimator)
        and not meta.learner.estimator.is_users
        and hasattr(meta.learner.sample, "response_method")
    ):
        raise StacklabError(
            f"The meta-learner '{name}' has a threshold of its own, but a run takes only its probabilities. "
            "Name the estimator inside it, and set threshold= to a probability or to tuned."
        )
    if rows.weight is not None and isinstance(meta, AnyEstimator) and not meta.learner.estimator.takes_weights:
        warn(f"The meta-learner '{name}' takes no sample weights, so it is fitted without them.")


def _either(names: tuple[str, ...]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
