"""The entries of `estimators`: what they may be, and their parameters as scikit-learn's searches see them."""

from typing import Any

from stacklab.learners.catalog import merged
from stacklab.learners.definition import Definition

DROP = "drop"


def is_definition(value: Any) -> bool:
    """True for a name or the keys of a YAML file, and false for an estimator. None stands for a default name."""
    return value is None or isinstance(value, str | dict)


def is_dropped(member: Any) -> bool:
    return isinstance(member, str) and member == DROP


def as_pair(entry: Any) -> tuple[str, Any] | None:
    """An entry as its name and what it stands for, or None if it is neither a name nor a pair."""
    if isinstance(entry, str):
        return entry, entry
    is_pair = isinstance(entry, tuple | list) and len(entry) == 2 and isinstance(entry[0], str)
    return (entry[0], entry[1]) if is_pair else None


def by_name(entries: Any) -> dict[str, Any]:
    """It skips a malformed entry, since scikit-learn allows only `fit` to refuse an argument."""
    return dict(filter(None, map(as_pair, entries))) if isinstance(entries, list | tuple) else {}


def parameters(member: Any) -> dict[str, Any]:
    """An estimator's parameters, or those that a definition fixes."""
    if isinstance(member, dict):
        return member["params"] if isinstance(member.get("params"), dict) else {}
    return member.get_params() if hasattr(member, "get_params") and not isinstance(member, type) else {}


def with_parameter(member: str | dict[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A new definition in which `key`, one of a definition's own or else the estimator's, has this value."""
    change = {key: value} if key in Definition.model_fields else {"params": {key: value}}
    return merged({"base": member} if isinstance(member, str) else member, change)
