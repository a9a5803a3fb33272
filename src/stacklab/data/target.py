"""The target column: which task it sets, and whether anything can be learned from it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from stacklab.core.errors import StacklabError
from stacklab.core.task import Task
from stacklab.core.task_folders import module_of, shipped_tasks, task_class
from stacklab.data.columns.reader import ColumnReader
from stacklab.data.columns.reading import Reading
from stacklab.data.columns.table import Column
from stacklab.data.settings import DataSettings

FEWEST_ROWS = 10
_MOST_NUMBERED_CLASSES = 10
_FEWEST_ROWS_A_CLASS = 3


@dataclass(frozen=True, eq=False)
class TargetColumn:
    """The column to predict, read and checked."""

    name: str
    row_numbers: np.ndarray
    """The rows that have a value."""
    y: np.ndarray
    task: Task
    summary: str
    """What is predicted, in a few words."""
    reason: str = ""
    """Why the task was inferred to be what it is. It is empty if the task was given."""
    respelled: dict[str, str] = field(default_factory=dict)
    """For each way to type a class, the usual way that took its place."""
    has_thousands_commas: bool = False
    other_columns: list[str] = field(default_factory=list)
    """The names of the other columns that the target was made from. They are no features."""
    sides: list[tuple[np.ndarray, bool]] = field(default_factory=list)
    """If `y` joins several columns: the values of each, and whether they are classes. No feature may copy one."""
    settled: dict[str, Any] = field(default_factory=dict)
    """The `data.` keys that were chosen in reading it."""
    fault: str = ""
    """Why it cannot be used, unless a line of totals turns out to be the cause."""


def read_target(column: Column, reader: ColumnReader, settings: DataSettings, categorical: bool) -> TargetColumn:
    """Decide the task, and read the column with that task's `reading` module."""
    column.refuse_nested()
    reading, given = reader.infer(column), given_task(settings)
    name, reason = (given, "") if given else _infer_task(reading, settings, categorical)
    if (module := module_of(task_class(name), "reading")) is None:
        raise StacklabError(f"The task '{name}' has no module `reading`, so its target cannot be read.")
    return replace(module.read(reading, reader, settings.model_copy(update={"task": name}), categorical), reason=reason)


def given_task(settings: DataSettings) -> str | None:
    """The task that `data.task` names, or that another key implies, as `data.quantiles` does."""
    for task in shipped_tasks():
        if (key := task.usage.implied_by) and getattr(settings, key):
            if settings.task and not issubclass(task_class(settings.task), task):
                raise StacklabError(f"data.{key} is for data.task={task.name}, and this is {settings.task}.")
            return settings.task or task.name
    return settings.task


def _infer_task(reading: Reading, settings: DataSettings, categorical: bool) -> tuple[str, str]:
    if categorical:
        return "classification", "the target is categorical"
    if reading.kind == "date":
        raise StacklabError(f"The target '{reading.column.name}' holds dates. Give a column of numbers or classes.")
    if reading.column.declared_categorical and reading.kind == "number" and not settings.target_transform:
        return "classification", "the target is categorical"
    if reading.kind == "text":
        return "classification", "the target is text"
    refuse_strays(reading)
    if settings.target_transform:
        return "regression", "the target is transformed"
    values = reading.values[~reading.gaps]
    distinct = np.unique(values)
    few = len(distinct) <= min(_MOST_NUMBERED_CLASSES, len(values) / _FEWEST_ROWS_A_CLASS)
    if few and not reading.unit and np.isfinite(distinct).all() and (distinct % 1 == 0).all():
        return "classification", f"the target has only {len(distinct)} values, all whole"
    return "regression", f"the target has {len(distinct):,} different numbers"


def refuse_strays(reading: Reading) -> None:
    if reading.strays:
        raise StacklabError(
            f"{reading.describe_strays()} It is the target, so mend them, list them in data.gap_marks to drop their "
            "rows, or set data.task=classification."
        )


def refuse_too_little(values: np.ndarray, name: str) -> None:
    if len(values) < FEWEST_ROWS:
        raise StacklabError(
            f"Too few rows: {len(values)} have a value of '{name}', and splitting them needs at least {FEWEST_ROWS}."
        )
    if (values == values[0]).all():
        raise StacklabError(f"The target '{name}' is constant, always {values[0]}, so there is nothing to predict.")
