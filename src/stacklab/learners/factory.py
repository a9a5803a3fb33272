"""Making fresh estimators: from a config's `_target_`, or from an estimator that a user passed in."""

import copy
import difflib
import inspect
import pkgutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Protocol

from sklearn.base import clone

from stacklab.core.errors import StacklabError, describe, suggestion
from stacklab.core.estimators import parts_of
from stacklab.learners.names import check_names, for_set_params, library_of, with_main_names
from stacklab.learners.space import Params

TARGET = "_target_"
_HYDRAS_KEYS = (TARGET, "_args_", "_partial_", "_convert_", "_recursive_")
"""Arguments here are always plain values, so `_convert_` has nothing left to do."""


class EstimatorFactory(Protocol):
    def build(self, params: Params) -> Any:
        """A new, unfitted estimator with these parameters laid over its own."""


@dataclass(frozen=True)
class Copy:
    """Clones of an unfitted estimator."""

    estimator: Any

    @classmethod
    def checked(cls, estimator: Any, where: str) -> "Copy":
        if inspect.isclass(estimator):
            raise StacklabError(f"{where} is a class. Pass an instance, as in {estimator.__name__}().")
        # Asked of the class too, since some estimators hide `predict` until they are fitted.
        if not all(
            hasattr(type(estimator), name) or hasattr(estimator, name) for name in ("fit", "predict", "get_params")
        ):
            raise StacklabError(
                f"{where} is no estimator: {type(estimator).__name__} needs fit, predict and get_params."
            )
        unfitted(estimator)  # So that a wrong name is refused before any fit.
        return cls(estimator)

    def build(self, params: Params) -> Any:
        estimator = unfitted(self.estimator)
        estimator.set_params(**for_set_params(estimator, {name: unfitted(value) for name, value in params.items()}))
        return estimator


@dataclass(frozen=True)
class Call:
    """A class and its arguments, which may hold further calls."""

    target: Any
    arguments: Params
    positional: tuple[Any, ...] = ()
    is_partial: bool = False
    """It gives a function with these arguments bound."""

    def build(self, params: Params) -> Any:
        arguments = {name: _built(value) for name, value in (self.arguments | parse_calls(params)).items()}
        nested = {name: arguments.pop(name) for name in list(arguments) if "__" in name}
        arguments |= {name: tuple(value) for name, value in arguments.items() if _wants_tuple(self.target, name, value)}
        if self.is_partial:
            return partial(self.target, *map(_built, self.positional), **arguments)
        estimator = self.target(*map(_built, self.positional), **arguments)
        estimator = with_main_names(estimator) if library_of(self.target) else estimator
        return estimator.set_params(**for_set_params(estimator, nested)) if nested else estimator


def unfitted(estimator: Any) -> Any:
    """A clone, with its parameters under their main names. Anything but an estimator is copied."""
    if library_of(type(estimator)) == "catboost":  # It copies its lists, which `clone` treats as an error.
        return with_main_names(type(estimator)(**estimator.get_params()))
    try:
        return with_main_names(clone(estimator, safe=False))
    except RuntimeError:
        if not any(library_of(type(part)) == "catboost" for part in parts_of(estimator)):
            raise
        return with_main_names(copy.deepcopy(estimator))


def parse_calls(value: Any) -> Any:
    """Turn every mapping that has a `_target_` into a Call, importing what it names."""
    if isinstance(value, list):
        return [parse_calls(item) for item in value]
    if not isinstance(value, dict):
        return value
    if TARGET not in value:
        return {name: parse_calls(item) for name, item in value.items()}
    if not isinstance(positional := value.get("_args_", []), list):
        raise StacklabError(f"The _args_ of {value[TARGET]} must be a list.")
    parsed = parse_calls if value.get("_recursive_", True) else lambda item: item
    arguments = {name: parsed(item) for name, item in value.items() if name not in _HYDRAS_KEYS}
    return Call(imported(value[TARGET]), arguments, tuple(map(parsed, positional)), bool(value.get("_partial_")))


def targets_in(value: Any) -> Iterator[Any]:
    """Every class or function that a parsed value calls."""
    if isinstance(value, Call):
        yield value.target
        value = [*value.positional, value.arguments]
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from targets_in(item)


def check_arguments(call: Call, names: list[str], where: str) -> None:
    """Refuse a parameter that the class does not have, with the nearest one that it does."""
    if library_of(call.target):
        check_names(call.target, names, where)
        return
    known, takes_any = parameters_of(call.target)
    if of_parts := [name for name in names if "__" in name]:
        known = [*known, *_parameters_of_parts(call, of_parts, where)]
    for name in names:
        # The parameters of a part that is itself searched are not known yet.
        if name in known or name.rpartition("__")[0] in set(names) - set(call.arguments):
            continue
        # Where a class takes any keyword, only a name that is close to a known one counts as a typo.
        if not takes_any or difflib.get_close_matches(name, known, cutoff=0.85):
            hint = suggestion(name, known)
            raise StacklabError(f"{where}: {call.target.__name__} has no parameter '{name}'. {hint}".strip())


def settable(estimator: Any, names: list[str]) -> list[str]:
    """Its parameters, and any of `names` that belong to a booster. A booster lists only what it was given."""
    known = estimator.get_params()
    parts = {"": estimator} | known
    of_boosters = [name for name in names if library_of(type(parts.get(name.rpartition("__")[0])))]
    for_set_params(estimator, dict.fromkeys(of_boosters))  # It refuses a wrong name, and two for one parameter.
    return [*known, *of_boosters]


@cache
def parameters_of(target: Any) -> tuple[list[str], bool]:
    """The names that a class takes, and whether it takes any other."""
    parameters = inspect.signature(target).parameters.values()
    named = [parameter.name for parameter in parameters if parameter.kind is not parameter.VAR_KEYWORD]
    takes_any = len(named) < len(parameters)
    if takes_any and inspect.isclass(target):
        constructors = [vars(parent)["__init__"] for parent in target.__mro__[1:-1] if "__init__" in vars(parent)]
        named += [name for constructor in constructors for name in inspect.signature(constructor).parameters]
    return sorted(set(named) - {"self", "args", "kwargs"}), takes_any


def _parameters_of_parts(call: Call, names: list[str], where: str) -> list[str]:
    """Such as `model__alpha` of a Pipeline. Only a built estimator knows them."""
    own = {name: value for name, value in call.arguments.items() if "__" not in name}
    try:
        return [name for name in settable(replace(call, arguments=own).build({}), names) if "__" in name]
    except Exception as error:  # A user's constructor can raise anything.
        raise StacklabError(f"{where}: {describe(error)}") from error


def imported(name: object) -> Any:
    """The class or function of a dotted name."""
    try:
        target = pkgutil.resolve_name(str(name))
    except Exception as error:  # A user's module can raise anything.
        raise StacklabError(f"Cannot import the _target_ '{name}': {describe(error)}") from error
    if not callable(target):
        raise StacklabError(f"The _target_ '{name}' is not a class. Name one, as in sklearn.linear_model.Ridge.")
    return target


def _wants_tuple(target: Any, name: str, value: Any) -> bool:
    """YAML has only lists. scikit-learn has no public way to ask which types a parameter takes."""
    if not isinstance(value, list):
        return False
    allowed = getattr(target, "_parameter_constraints", {}).get(name, [])
    default = getattr(inspect.signature(target).parameters.get(name), "default", None)
    return isinstance(default, tuple) or [kind for kind in allowed if kind is tuple or kind is list] == [tuple]


def _built(value: Any) -> Any:
    if isinstance(value, Call):
        return value.build({})
    if isinstance(value, list):
        return [_built(item) for item in value]
    return {name: _built(item) for name, item in value.items()} if isinstance(value, dict) else value
