"""The shipped metrics by name."""

from stacklab.core.known_tasks import TASKS
from stacklab.core.metrics import Metric

METRICS = {metric.name: metric for task in TASKS.values() for metric in task.metrics}


def metrics_for(task: str) -> list[Metric]:
    return list(TASKS[task].metrics)


def choose_metric(name: str | None, task: str) -> Metric:
    return TASKS[task](None).metric(name)


def metric_of(column_value: str) -> Metric:
    return METRICS[column_value.split("_", 1)[1]]


def prediction_columns(name: str, classes: list[str] | None) -> list[str]:
    return [name] if classes is None else [f"{name}:{label}" for label in classes]
