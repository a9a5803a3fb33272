"""The metrics of a run: its task's own, and any that the user defines under `scorer`."""

from typing import Any

from pydantic import Field

from stacklab.core.errors import StacklabError, describe
from stacklab.core.metrics import Metric, Scorer, Takes
from stacklab.core.rows import Rows
from stacklab.core.validation import Section
from stacklab.experiment.settings import Settings
from stacklab.learners.catalog import look_up
from stacklab.learners.factory import imported


class ScorerDefinition(Section):
    """The keys of `scorer.<name>`."""

    target: str = Field(alias="_target_")
    takes: Takes
    higher_is_better: bool
    params: dict[str, Any] = Field(default_factory=dict)


def build_metrics(settings: Settings, rows: Rows) -> tuple[Metric, list[Metric]]:
    """The one that tuning, selection and the verdict follow, and all that are reported."""
    task, name = rows.task, settings.metric
    if name is None or name not in settings.scorer:
        return task.metric(name), list(task.metrics)
    if any(metric.name == name for metric in task.metrics):
        raise StacklabError(f"scorer.{name} has the name of a built-in metric. Choose another.")
    keys = ScorerDefinition.parse(look_up(name, settings.scorer, "scorer"), f"scorer.{name}")
    scorer = Scorer(imported(keys.target), keys.takes, keys.params)
    metric = Metric(name, name, keys.takes, keys.higher_is_better, perfect=None, function=scorer)
    try:
        metric.score(rows, rows.targets)
    except Exception as error:  # A user's function can raise anything.
        raise StacklabError(f"scorer.{name} cannot score this target. {describe(error)}") from error
    return metric, [*task.metrics, metric]
