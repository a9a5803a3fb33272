"""The tasks by name, as configs and stored files have them."""

from collections.abc import Sequence

import numpy as np

from stacklab.core.classification import Classification
from stacklab.core.quantiles import Quantiles
from stacklab.core.regression import Regression
from stacklab.core.task import Task

TASKS: dict[str, type[Task]] = {task.name: task for task in (Regression, Classification, Quantiles)}


def task_named(name: str, labels: Sequence[object] | np.ndarray | None) -> Task:
    return TASKS[name](None if labels is None else np.asarray(labels))
