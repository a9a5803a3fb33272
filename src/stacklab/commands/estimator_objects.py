"""Estimator objects among the learners of `stacklab.run`. Each becomes a definition, which a rerun can read."""

import inspect
import pkgutil
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from stacklab.core.errors import StacklabError
from stacklab.learners.factory import TARGET, Copy


def with_definitions(values: Mapping[str, Any]) -> dict[str, Any]:
    """`learners` may be a dict by name, or a list of names, estimators and (name, estimator) pairs."""
    given = values.get("learners")
    entries = list(given.items()) if isinstance(given, Mapping) else [given] if hasattr(given, "fit") else given
    if not isinstance(entries, list | tuple) or all(isinstance(entry, str) for entry in entries):
        return dict(values)
    names, definitions = [], {}
    for entry in entries:
        is_pair = isinstance(entry, tuple) and len(entry) == 2
        name, member = entry if is_pair else (entry if isinstance(entry, str) else type(entry).__name__, entry)
        if not str(name).isidentifier():
            raise StacklabError(f"A learner cannot be called '{name}'. Use letters, digits and underscores.")
        names.append(name)
        if not (isinstance(member, str) and member == name):
            definitions[f"learner.{name}"] = _definition(name, member)
    return definitions | dict(values) | {"learners": names}


def _definition(name: str, member: Any) -> dict[str, Any]:
    """`replaces` keeps it from being laid over a shipped learner of that name."""
    if isinstance(member, str | dict):
        return {"replaces": True, **({"base": member} if isinstance(member, str) else member)}
    Copy.checked(member, f"The learner '{name}'")
    block = "classification" if is_classifier(member) else "regression"
    # A Pipeline prepares the table itself. Any other estimator gets the numbers as they are.
    return {
        "replaces": True,
        block: _written(member, name),
        "preprocess": "none" if _is_pipeline(member) else "one_hot",
    }


def _is_pipeline(member: Any) -> bool:
    return isinstance(member, Pipeline) or isinstance(getattr(member, "estimator", None), Pipeline)


def _written(value: Any, name: str) -> Any:
    """As a config would have it."""
    if inspect.isclass(value) or inspect.isfunction(value) or isinstance(value, np.ufunc):
        return {TARGET: "pkgutil.resolve_name", "name": _path(value, name)}
    if hasattr(value, "get_params"):
        defaults = {key: each.default for key, each in inspect.signature(type(value)).parameters.items()}
        params = value.get_params(deep=False).items()
        changed = {key: own for key, own in params if repr(own) != repr(defaults.get(key)) and not _is_nan(own)}
        return {TARGET: _path(type(value), name), **{key: _written(own, name) for key, own in changed.items()}}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and key.isidentifier() for key in value):
            return {key: _written(own, name) for key, own in value.items()}
        return {TARGET: "builtins.dict", "_args_": [_written(list(value.items()), name)]}
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if isinstance(value, list | tuple | range):
        return [_written(item, name) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    raise StacklabError(
        f"The learner '{name}' holds a {type(value).__name__}, which a config cannot record, so the run could not be "
        "repeated. Give that parameter as plain values, or write a class that builds the estimator."
    )


def _is_nan(value: Any) -> bool:
    return isinstance(value, float) and bool(np.isnan(value))


def _path(target: Any, name: str) -> str:
    """The shortest public name that leads to it."""
    module, own = getattr(target, "__module__", "numpy"), getattr(target, "__qualname__", target.__name__)
    parts = module.split(".")
    for path in (".".join([*parts[:count], own]) for count in range(1, len(parts) + 1)):
        try:
            if pkgutil.resolve_name(path) is target:
                return path
        except (AttributeError, ImportError, ValueError):
            continue
    raise StacklabError(f"The learner '{name}' uses {own}, which cannot be imported. Define it at the top of a module.")
