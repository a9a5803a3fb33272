"""The metrics of a run: its task's own, scikit-learn's, and the user's under `scorer`. And its threshold."""

from types import ModuleType
from typing import Any, Literal

from pydantic import Field

from stacklab.core.errors import StacklabError
from stacklab.core.metrics import Metric, Takes
from stacklab.core.rows import Rows
from stacklab.core.scorers import Scorer, ScorerTakes, metric_from, on_own_scale, rehearsed
from stacklab.core.task_folders import module_of
from stacklab.core.threshold import Threshold
from stacklab.core.validation import Section
from stacklab.experiment.settings import Settings
from stacklab.learners.catalog import look_up
from stacklab.learners.factory import imported

COST = "cost"


class ScorerDefinition(Section):
    """The keys of `scorer.<name>`."""

    target: str = Field(alias="_target_")
    takes: ScorerTakes
    higher_is_better: bool | None
    """None for a score that is only reported."""
    scale: Literal["own", "transformed"] | None = None
    """The scale of the target that it gets under `data.target_transform`. A relative score gets `own` by default."""
    params: dict[str, Any] = Field(default_factory=dict)


def build_metrics(settings: Settings, rows: Rows) -> tuple[Metric, list[Metric]]:
    """The metric that tuning, selection and the verdict follow, and the list of all metrics that are reported."""
    reported = {metric.name: metric for metric in rows.task.metrics}
    if settings.costs is not None:
        costs = settings.costs.model_dump()
        reported[COST] = _decisions(rows, "costs").cost_metric(**costs, positive=rows.task.positive_label)
    main, *extra = (_named(name, settings, rows, reported) for name in [settings.metric, *settings.extra_metrics])
    if main.only_reported:
        raise StacklabError(f"{main.name} is only reported: neither more nor less of it is better. Use another metric.")
    return main, list((reported | {metric.name: metric for metric in (main, *extra)}).values())


def build_threshold(settings: Settings, rows: Rows, metric: Metric, metrics: list[Metric]) -> Threshold | None:
    """The run's threshold, or None if the answer is simply the likeliest class."""
    if settings.threshold is None:
        return None
    cost = next((each for each in metrics if each.name == COST), None)
    threshold = _decisions(rows, "threshold").build_threshold(settings.threshold, metric, cost)
    if threshold.tuned_by and settings.folds.kind == "in_sample":
        raise StacklabError("threshold=tuned needs out-of-fold predictions, and folds=in_sample makes none.")
    return threshold


def _decisions(rows: Rows, key: str) -> ModuleType:
    if rows.task.positive_label is None or (decisions := module_of(type(rows.task), "decisions")) is None:
        raise StacklabError(f"{key} is for a target of two classes, and this is {rows.task}.")
    return decisions


def _named(name: str | None, settings: Settings, rows: Rows, built_in: dict[str, Metric]) -> Metric:
    if name is not None and name in settings.scorer:
        if name in built_in:
            raise StacklabError(f"scorer.{name} has the name of a built-in metric. Choose another.")
        return _defined(name, settings, rows)
    if name == COST and name not in built_in:
        raise StacklabError("The metric 'cost' needs costs, such as 'costs={false_positive:1,false_negative:5}'.")
    return built_in.get(name or "") or metric_from(name, rows, tuple(settings.scorer), _is_log(settings))


def _defined(name: str, settings: Settings, rows: Rows) -> Metric:
    keys = ScorerDefinition.parse(look_up(name, settings.scorer, "scorer"), f"scorer.{name}")
    scorer = Scorer(name, imported(keys.target), keys.takes, keys.params)
    # scikit-learn's own functions all default to the label 1, which is no choice of the user's.
    scorer = scorer if scorer.is_sklearns else scorer.with_own_positive_class(rows.task)
    meaning = f"{keys.target}({', '.join(f'{key}={value!r}' for key, value in sorted(keys.params.items()))})"
    takes: Takes = "proba" if keys.takes == "decision" else keys.takes
    metric = Metric(
        name, name, takes, bool(keys.higher_is_better), None, meaning, keys.higher_is_better is None, scorer
    )
    if _is_log(settings) and (keys.scale == "own" or (keys.scale is None and scorer.is_relative(rows.task))):
        metric = on_own_scale(metric)
    return rehearsed(metric, rows)


def _is_log(settings: Settings) -> bool:
    return settings.data.target_transform == "log1p"
