"""From the arguments of StackRegressor and StackClassifier to the spec and meta-learner that a run would have."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags

from stacklab.core.errors import StacklabError
from stacklab.core.estimators import gives_scores
from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.core.scorers import metric_from
from stacklab.core.task import Task
from stacklab.core.task_folders import module_of
from stacklab.core.threshold import Threshold
from stacklab.core.validation import Section
from stacklab.learners.catalog import look_up, read_catalog
from stacklab.learners.definition import build_learner
from stacklab.learners.estimator import Estimator
from stacklab.learners.estimators.regressor_of_classes import RegressorOfClasses
from stacklab.learners.factory import Copy
from stacklab.learners.learner import Learner
from stacklab.learners.names import library_of
from stacklab.sklearn_api.members import as_pair, is_definition, is_dropped
from stacklab.sklearn_api.tuned import TunedEstimator, unwrap
from stacklab.stacking.meta_learners.base import MetaLearner
from stacklab.stacking.meta_learners.definition import build_meta, check_meta, default_meta
from stacklab.stacking.meta_learners.estimator import AnyEstimator
from stacklab.stacking.spec import StackSpec, name_layers
from stacklab.tuning.search import Tuning

_OR_BEST = ', or "best"'


class Arguments(Section):
    """The checked arguments of the estimators' constructors."""

    estimators: Any
    final_estimator: Any
    cv: Any
    repeats: PositiveInt
    test_predictions: Literal["refit", "fold_average"]
    passthrough: bool
    layers: list[Any] | None
    member_output: Literal["proba", "label"] = "proba"
    tuning: Literal["nested", "shared", "none"]
    trials: PositiveInt
    inner_folds: int = Field(ge=2)
    keep: Literal["best", "all"]
    metric: Any
    n_jobs: int | None
    random_state: Any
    budget: PositiveFloat | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] | Literal["tuned"] | None = None

    @property
    def takes_decision_values(self) -> bool:
        """As in StackingClassifier. A shared study scores its members' output, so that needs probabilities."""
        return not is_definition(self.final_estimator) and self.tuning != "shared"


def spec_from(arguments: Arguments, rows: Rows) -> StackSpec:
    """The stack that the arguments describe, without its meta-learner."""
    lists = {"estimators": arguments.estimators} | {f"layers[{n}]": v for n, v in enumerate(arguments.layers or [])}
    layers = [
        [_learner(name, member, arguments, rows.task) for name, member in _pairs(entries, where)]
        for where, entries in lists.items()
    ]
    if arguments.budget and any(learner.estimator.is_users for layer in layers for learner in layer):
        raise StacklabError("budget cuts the work of named learners, and cannot cut that of an estimator object.")
    tuning = Tuning(arguments.tuning, arguments.trials, arguments.inner_folds, arguments.keep)
    options = (arguments.test_predictions, arguments.member_output, arguments.passthrough)
    return StackSpec(name_layers(layers), tuning, metric_of(arguments, rows), *options, sized_for=len(rows))


def threshold_from(arguments: Arguments, rows: Rows) -> Threshold | None:
    if arguments.threshold is None:
        return None
    if rows.task.positive_label is None or (decisions := module_of(type(rows.task), "decisions")) is None:
        raise StacklabError(f"threshold is for two classes, and y has {rows.task}.")
    metric = metric_from(arguments.metric, rows)
    if arguments.threshold == "tuned" and (metric.takes != "label" or arguments.cv == "in_sample"):
        raise StacklabError('threshold="tuned" needs folds, and a metric that a threshold changes, such as "f1".')
    return decisions.build_threshold(arguments.threshold, metric, None)


def metric_of(arguments: Arguments, rows: Rows) -> Metric:
    """What trials and the meta-learner are judged by. It applies any threshold."""
    metric, threshold = metric_from(arguments.metric, rows), threshold_from(arguments, rows)
    return metric if threshold is None else threshold.applied_to(metric)


def meta_from(arguments: Arguments, rows: Rows) -> MetaLearner:
    """`final_estimator` as a meta-learner that is checked against these rows."""
    final = arguments.final_estimator
    final = default_meta(rows.task, arguments.passthrough) if final is None else final
    name = final if isinstance(final, str) else "final_estimator"
    if is_definition(final):
        meta = build_meta(name, _definition(final, "meta_learner"), rows.task)
    else:
        meta = AnyEstimator(factory=_copy(final, name, rows.task))
    check_meta(name, meta, rows, arguments.passthrough)
    return meta


def _pairs(entries: Any, where: str) -> list[tuple[str, Any]]:
    pairs = [as_pair(entry) for entry in entries] if isinstance(entries, list | tuple) else [None]
    if None in pairs:
        raise StacklabError(
            f"{where} must be a list of learner names or (name, estimator) pairs{_OR_BEST * (where == 'estimators')}."
        )
    kept = [(name, member) for name, member in filter(None, pairs) if not is_dropped(member)]
    if not kept:
        raise StacklabError(f"{where} needs at least one member that is not dropped.")
    if unreachable := [name for name, _ in kept if "__" in name or name in Arguments.model_fields]:
        raise StacklabError(f"A member cannot be called '{unreachable[0]}': set_params would misread that name.")
    return kept


def _learner(name: str, member: Any, arguments: Arguments, task: Task) -> Learner:
    if member is not None and is_definition(member):
        learner = build_learner(name, _definition(member, "learner"), task)
        if learner.file is not None:
            raise StacklabError(f"'{name}' is a file of predictions, so it cannot predict new rows. Use stacklab.run.")
        return learner
    if task.usage.has_classes and _kind_of(member) == "regressor":
        member = RegressorOfClasses(member, np.asarray(task.labels), by_class=not arguments.takes_decision_values)
    factory = _copy(member, f"The member '{name}'", task)
    learner = Learner(name, Estimator(factory, is_users=True)).stopping_as_asked()
    if isinstance(member, TunedEstimator) and arguments.tuning == "shared" and isinstance(member.space, Mapping):
        learner = unwrap(member, name)
    return replace(
        learner, calibrate=task.usage.has_classes and gives_scores(member) and not arguments.takes_decision_values
    )


def _definition(value: str | dict[str, Any], group: str) -> dict[str, Any]:
    # Under a key of its own, so that it can have the name of its base.
    catalog, what = read_catalog(group), group.replace("_", "-")
    return look_up(value, catalog, what) if isinstance(value, str) else look_up("", catalog | {"": value}, what)


def _copy(estimator: Any, where: str, task: Task) -> Copy:
    factory = Copy.checked(estimator, where)
    kind = _kind_of(estimator)
    if kind in ("regressor", "classifier") and (kind == "classifier") != task.usage.has_classes:
        raise StacklabError(f"{where} is a {type(estimator).__name__}, which is not for {task.name}.")
    return factory


def _kind_of(estimator: Any) -> str | None:
    """CatBoost's estimators have scikit-learn's tags without its base class."""
    has_tags = isinstance(estimator, BaseEstimator) or library_of(type(estimator))
    return get_tags(estimator).estimator_type if has_tags else None
