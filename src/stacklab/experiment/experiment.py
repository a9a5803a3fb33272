"""An experiment: settings turned into data, splits and learners, and checked before anything is fitted."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stacklab.core.errors import StacklabError
from stacklab.core.metrics import Metric
from stacklab.core.names import STACK_PREFIX
from stacklab.core.threshold import Threshold
from stacklab.data.dataset import Dataset
from stacklab.experiment.outside import read_outside
from stacklab.experiment.scorers import build_metrics, build_threshold
from stacklab.experiment.settings import Settings
from stacklab.experiment.splits import Split, make_splits
from stacklab.learners.amounts import Amounts
from stacklab.learners.catalog import look_up
from stacklab.scheduling import portfolio
from stacklab.stacking.meta_learners.base import MetaLearner
from stacklab.stacking.meta_learners.definition import build_meta, check_meta, default_meta
from stacklab.stacking.spec import StackSpec, build_layers, check_folds, check_spec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.variants import Variants
from stacklab.tuning.search import Tuning, parse_part


@dataclass(frozen=True)
class Experiment:
    """All that a run needs, checked."""

    settings: Settings
    dataset: Dataset
    splits: list[Split]
    spec: StackSpec
    metrics: list[Metric]
    """All that are reported."""
    metas: dict[str, MetaLearner]
    """By name. The first is the headline."""
    threshold: Threshold | None
    given: dict[str, dict[str, np.ndarray]]
    """By split and learner, the predictions that were made elsewhere."""
    share_for_fitting: float = 1.0
    """Of the budget."""

    @property
    def metric(self) -> Metric:
        """The metric by which trials and members are chosen. It applies the threshold, if there is one."""
        return self.spec.metric

    @property
    def budget(self) -> float | None:
        """The budget in seconds. It is None if there is none, or if the settings already give the amounts."""
        budget = self.settings.budget if self.settings.amounts is None else None
        return budget and budget * self.share_for_fitting

    def within(self, amounts: dict[str, Amounts | None]) -> "Experiment":
        return replace(
            self, settings=self.settings.model_copy(update={"amounts": amounts}), spec=self.spec.within(amounts)
        )

    def bought(self, seconds: float) -> dict[str, Amounts | None]:
        """The amounts of the portfolio's members, if each split gets so many core seconds by the estimates."""
        if not self.spec.portfolio:
            return {}
        largest = max(self.splits, key=lambda split: len(split.train))
        names = portfolio.bought(self.spec, largest.for_learners(self.settings.folds, self.settings.seed), seconds)
        return {name: Amounts() if name in names else None for name in self.spec.portfolio}

    @property
    def headline(self) -> str:
        return STACK_PREFIX + next(iter(self.metas))

    @property
    def targets(self) -> list[Any]:
        """Every class and function that the config names."""
        parts: list[Any] = [*self.spec.learners, *self.metas.values(), *self.metrics, self.spec.tuning]
        return [type(self.dataset.rows.task), *(target for part in parts for target in part.targets)]

    def split_data(self) -> Iterator[SplitData]:
        """For each split, the data that the learners get."""
        for split in self.splits:
            data, variants = split.for_learners(self.settings.folds, self.settings.seed), None
            if self.settings.importance:
                columns = split.dataset.schema.features_by_column
                variants = Variants.shuffled(data.features.take(split.test), columns, data.seed)
            yield replace(data, variants=variants, given=self.given[split.name])

    def config(self) -> dict[str, Any]:
        """The config that was used, with defaults filled in and without the keys and definitions that had no effect."""
        settings, metas = self.settings, list(self.metas)
        is_used = {"set_by_shape": bool(settings.set_by_shape), "portfolio": settings.uses_portfolio}
        return settings.model_dump(exclude={key for key, used in is_used.items() if not used}) | {
            "data": self.dataset.settings.model_dump(exclude_defaults=True),
            "meta": metas if len(metas) > 1 else metas[0],
            "metric": self.metric.name,
            "amounts": settings.model_dump(include={"amounts"}, exclude_none=True).get("amounts"),
            **{group: choice.used for group, choice in settings.choices.items()},
            "learner": {name: look_up(name, settings.learner, "learner") for name in settings.learner_names},
            "meta_learner": {name: look_up(name, settings.meta_learner, "meta-learner") for name in metas},
            "scorer": {each.name: settings.scorer[each.name] for each in self.metrics if each.name in settings.scorer},
        }


def prepare(settings: Settings, dataset: Dataset) -> Experiment:
    """Build and check all that the settings describe."""
    task = dataset.rows.task
    _check_time(settings, dataset)
    if settings.splits.kind == "none" and (settings.importance or dataset.subgroups):
        raise StacklabError("importance and data.subgroups need test rows, and this run fits on all the rows.")
    metric, metrics = build_metrics(settings, dataset.rows)
    splits = make_splits(dataset, settings.splits, settings.seed)
    most_rows = max(len(split.train) for split in splits)
    names = settings.first_layer(most_rows)
    layers = build_layers([names, *settings.layers], settings.learner, task)
    options = (settings.test_predictions, settings.member_output, settings.passthrough, settings.meta_sees == "all")
    threshold = build_threshold(settings, dataset.rows, metric, metrics)
    metric = metric if threshold is None else threshold.applied_to(metric)
    members = tuple(name for name in names if name not in settings.learners)
    spec = StackSpec(layers, _tuning(settings), metric, *options, sized_for=most_rows, portfolio=members)
    spec = spec.with_free_text(dataset.schema.free_text).with_columns(dataset.schema.features_by_column)
    metas, given = _build_metas(settings, dataset), read_outside(layers, splits, settings)
    experiment = Experiment(settings, dataset, splits, spec, metrics, metas, threshold, given)
    if experiment.budget is None and (spec.portfolio or settings.amounts is not None):
        experiment = experiment.within(experiment.bought(portfolio.allowance(most_rows)) | (settings.amounts or {}))

    check_spec(experiment.spec, dataset.rows)
    for split in _telling_splits(splits, dataset):
        check_folds(experiment.spec, split.for_learners(settings.folds, settings.seed).folds)
    return experiment


def _telling_splits(splits: list[Split], dataset: Dataset) -> list[Split]:
    """Those whose folds may be impossible. Without groups or times, that depends on the number of rows alone."""
    if dataset.rows.groups is None and dataset.rows.time is None:
        return [min(splits, key=lambda split: len(split.train))]
    return splits


def _tuning(settings: Settings) -> Tuning:
    """The tuning, without the keys that its kind ignores, so that they do not change the cache's key."""
    used: dict[str, Any] = settings.tuning.used | {"keep": settings.tuning.keep}
    used |= {"pruner": parse_part("pruner", used.get("pruner")), "sampler": parse_part("sampler", used.get("sampler"))}
    return Tuning(**used)


def _build_metas(settings: Settings, dataset: Dataset) -> dict[str, MetaLearner]:
    task = dataset.rows.task
    names = settings.meta or [default_meta(task, settings.passthrough is True)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise StacklabError(f"meta lists '{repeated[0]}' twice.")
    metas = {name: build_meta(name, look_up(name, settings.meta_learner, "meta-learner"), task) for name in names}
    for name, meta in metas.items():
        check_meta(name, meta, dataset.rows, settings.passthrough is True)
    return metas


def _check_time(settings: Settings, dataset: Dataset) -> None:
    kinds = {"splits": settings.splits.kind, "folds": settings.folds.kind}
    in_order = {"splits": ("time", "file", "external", "none"), "folds": ("time", "holdout")}
    for group, kind in kinds.items():
        if dataset.rows.time is None and kind == "time":
            raise StacklabError(f"{group}=time needs data.time: the column that puts the rows in order.")
        if dataset.rows.time is not None and kind not in in_order[group]:
            raise StacklabError(
                f"{group}={kind} would train on the future, since data.time is set. "
                f"Use {group}={in_order[group][0]} or {group}={in_order[group][1]}, or leave data.time out."
            )
