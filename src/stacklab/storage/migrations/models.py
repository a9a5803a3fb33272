"""Upgrades the written form of a model, or of any of its parts."""

from collections.abc import Callable
from typing import Any

from stacklab.storage.migrations.old_classes import PART_OF_CLASS

Written = dict[str, Any]


def name_the_task(stack: Any) -> Any:
    """Version 1 stored our own objects, and told the task by whether there were `classes`."""
    if not isinstance(written := as_written(stack), dict):
        return written
    classes = written.pop("classes")
    written["task"] = {"part": "regression" if classes is None else "classification", "labels": classes}
    return each_part(written, "estimator_blend", lambda blend: blend | {"task": written["task"]})


def as_written(value: Any) -> Any:
    """The written form of objects that were stored as they were."""
    if isinstance(value, list):
        return [as_written(item) for item in value]
    kind = type(value)
    if not kind.__module__.startswith("stacklab.") or kind.__name__ not in PART_OF_CLASS:
        return value
    return {name: as_written(item) for name, item in vars(value).items()} | {"part": PART_OF_CLASS[kind.__name__]}


def each_part(value: Any, name: str, change: Callable[[Written], Any]) -> Any:
    """With every part of that name changed, the innermost first."""
    if isinstance(value, list):
        return [each_part(item, name, change) for item in value]
    if not isinstance(value, dict) or "part" not in value:
        return value
    part = {field: each_part(item, name, change) for field, item in value.items()}
    return change(part) if part["part"] == name else part
