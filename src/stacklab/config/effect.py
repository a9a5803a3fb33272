"""Warnings about overrides that change nothing. These are usually mistakes."""

from stacklab.config.overrides import Override
from stacklab.core.errors import warn
from stacklab.core.task_folders import TASKS
from stacklab.experiment.experiment import Experiment
from stacklab.learners.catalog import Catalog, look_up


def warn_about_idle(overrides: list[Override], experiment: Experiment) -> None:
    for override in overrides:
        if reason := _why_idle(override.key, experiment):
            warn(f"{override.key} has no effect{reason}.")


def _why_idle(key: str, experiment: Experiment) -> str | None:
    settings, task = experiment.settings, experiment.dataset.rows.task.usage
    group, name, *rest = [*key.split("."), ""]
    if not name:
        return None
    if group == "scorer" and not _is_used(
        name, [each.name for each in experiment.metrics if each.name in settings.scorer], settings.scorer
    ):
        return f", because '{name}' is neither the metric nor in extra_metrics"
    if group in settings.choices and name not in settings.choices[group].used:
        return f" with {group}={settings.choices[group].kind}"
    if group == "learner" and not _is_used(name, settings.learner_names, settings.learner):
        return f", because '{name}' is not in learners"
    if group == "meta_learner" and not _is_used(name, list(experiment.metas), settings.meta_learner):
        return f", because '{name}' is not in meta"
    if group in ("learner", "meta_learner") and rest[0] in set(TASKS) - {task.block, task.borrowed_block}:
        return f", because this is {task.block}"
    if group == "learner" and "space" in rest[:2] and settings.tuning.kind == "none":
        return " with tuning=none"
    return None


def _is_used(name: str, chosen: list[str], catalog: Catalog) -> bool:
    """Whether this definition is chosen, or is the base of a chosen one."""
    marked = catalog | {name: {"marked": True}}
    return any("marked" in look_up(used, marked, "definition") for used in chosen)
