"""Finds a task and its modules by name. A task is a package: a folder in `stacklab/tasks`, or one of the user's.

| Module          | Has                                              |
|-----------------|--------------------------------------------------|
| `task`          | `TASK`, a subclass of `Task`                     |
| `reading`       | `read(reading, reader, settings, categorical)`   |
| `meta_learners` | `methods(task)`, its own meta-learners by name   |
| `decisions`     | `cost_metric(...)` and `build_threshold(...)`    |
| `diagnostics`   | `costs_of_rules(...)`, if it has `decisions`     |
| `figures`       | `HEADING` and `sections(result, pooled)`         |
| `stored`        | `PARTS`, what a saved model may hold of it       |

Only `task` and `reading` are needed. A task that lacks a module has that of the task which it derives from. Modules are
imported when they are asked for, so that a worker never loads the figures.
"""

import pkgutil
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import numpy as np

from stacklab.core.errors import StacklabError, describe, unknown_name
from stacklab.core.paths import PACKAGE
from stacklab.core.task import Task

TASKS = tuple(folder.name for folder in pkgutil.iter_modules([str(PACKAGE / "tasks")]) if folder.ispkg)
"""The names of the shipped ones."""


def task_class(name: str) -> type[Task]:
    if name in TASKS:
        return import_module(f"stacklab.tasks.{name}.task").TASK
    try:
        return import_module(f"{name}.task").TASK
    except ModuleNotFoundError as error:
        if f"{name}.task".startswith(str(error.name)):
            raise unknown_name("task", name, TASKS) from None
        raise StacklabError(f"Cannot import the task '{name}': {describe(error)}") from error
    except Exception as error:  # A user's module can raise anything.
        raise StacklabError(f"Cannot import the task '{name}': {describe(error)}") from error


def shipped_tasks() -> list[type[Task]]:
    return [task_class(name) for name in TASKS]


def task_named(name: str, labels: Sequence[object] | np.ndarray | None = None) -> Task:
    return task_class(name)(None if labels is None else np.asarray(labels))


def refuse_metric_of_another_task(name: str, task: Task) -> None:
    for other in shipped_tasks():
        if any(metric.name == name for metric in other.metrics):
            own = ", ".join(metric.name for metric in task.metrics)
            raise StacklabError(f"The metric '{name}' is for {other.name}, but this is {task.name}. Use: {own}.")


@cache
def module_of(task: type[Task], name: str) -> ModuleType | None:
    """One of the modules in the table above, if the task has it."""
    folders = (
        kind.__module__.rpartition(".")[0] for kind in task.__mro__ if issubclass(kind, Task) and kind is not Task
    )
    return next((import_module(path) for folder in folders if find_spec(path := f"{folder}.{name}")), None)
