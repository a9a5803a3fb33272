"""What a stack is made of, and the checks on it that come before any fit."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from stacklab.core.errors import StacklabError, unknown_name, warn
from stacklab.core.folds import Fold, is_in_sample, restrict
from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.core.task import Task
from stacklab.learners.adapters.base import positions_of
from stacklab.learners.amounts import Amounts, limited
from stacklab.learners.catalog import look_up
from stacklab.learners.definition import build_learner
from stacklab.learners.learner import Learner
from stacklab.tuning.grids import check_grid, space_for
from stacklab.tuning.search import Tuning

FEATURE = "feature "
"""The prefix of a column that passes through to an extra layer."""
_TAKEN_IN_RESULTS = re.compile(r"row|y|fold|select_best|average|stack_.*")


@dataclass(frozen=True)
class StackSpec:
    """A stack without its meta-learner: the learners, and how their members are fitted."""

    layers: list[list[Learner]]
    """The learners, then each extra layer."""
    tuning: Tuning
    metric: Metric
    test_predictions: Literal["refit", "fold_average"] = "refit"
    member_output: Literal["proba", "label"] = "proba"
    passthrough: bool | Literal["layers"] = False
    """True gives the features to the extra layers and the meta-learner."""
    every_layer: bool = False
    """Whether the meta-learner gets the members of every layer, and not only of the last."""
    keep_models: bool = False
    sized_for: int = 0
    """The training rows that decide which learners are approximated: in every split, and in a shipped model."""
    portfolio: tuple[str, ...] = ()
    """The learners of the first layer of which a run fits only as many as it has time for."""

    @property
    def learners(self) -> list[Learner]:
        """Of every layer."""
        return [learner for layer in self.layers for learner in layer]

    def with_free_text(self, columns: Sequence[str]) -> "StackSpec":
        """Tell the learners which columns hold free text. Extra layers have the features under other names."""
        passed = tuple(FEATURE + name for name in columns if self.passthrough)
        layers = [
            [learner.with_preprocessing(free_text=passed if depth else tuple(columns)) for learner in layer]
            for depth, layer in enumerate(self.layers)
        ]
        return replace(self, layers=layers)

    def with_columns(self, features_by_column: Mapping[str, list[str]]) -> "StackSpec":
        """Tell the learners which features their `columns` and `drop` hide. Members always reach an extra layer."""
        layers = [
            [each.with_preprocessing(hidden=_hidden(each, features_by_column, FEATURE * bool(depth))) for each in layer]
            for depth, layer in enumerate(self.layers)
        ]
        return replace(self, layers=layers)

    def within(self, amounts: Mapping[str, Amounts | None]) -> "StackSpec":
        """The stack with the limits that a budget chose. A learner whose amounts are None is left out."""

        def cut(learner: Learner) -> Learner | None:
            if learner.name not in amounts:
                return learner
            own = amounts[learner.name]
            return None if own is None else limited(learner.for_rows(self.sized_for), own)

        layers = [list(filter(None, map(cut, layer))) for layer in self.layers]
        if not layers[0]:
            raise StacklabError("amounts leaves out every learner.")
        return replace(self, layers=[layer for layer in layers if layer])


def build_layers(names: Sequence[Sequence[str]], catalog: Mapping[str, Any], task: Task) -> list[list[Learner]]:
    """The learners of a run, whose names will be columns and methods of its results."""
    built = [[build_learner(name, look_up(name, catalog, "learner"), task) for name in layer] for layer in names]
    if taken := [name for name in names[0] if _TAKEN_IN_RESULTS.fullmatch(name)]:
        raise StacklabError(f"A learner cannot be called '{taken[0]}': the results use that name. Choose another.")
    return name_layers(built)


def name_layers(layers: list[list[Learner]]) -> list[list[Learner]]:
    """Give the learners of extra layers a prefix, since a layer below may have learners of the same names."""
    extra = [
        [replace(learner, name=f"layer{depth}_{learner.name}") for learner in layer]
        for depth, layer in enumerate(layers)
    ]
    return [layers[0], *extra[1:]]


def check_spec(spec: StackSpec, rows: Rows) -> None:
    """Refuse what makes no sense for these rows, and warn where a learner will differ from its definition."""
    if spec.tuning.keep == "all" and spec.tuning.kind != "shared":
        raise StacklabError(
            "tuning.keep=all needs tuning=shared: only then does a trial have the same parameters in every fold."
        )
    if spec.member_output == "label" and not rows.task.usage.has_classes:
        raise StacklabError(f"member_output=label is for classes, and this is {rows.task.name}.")
    _check_names(spec.learners, keeps_trials=spec.tuning.keep == "all")
    for learner in spec.learners:
        if learner.name not in spec.portfolio:  # A portfolio's members were chosen with their approximations.
            _check_approximation(learner, spec.sized_for)
        _check_learner(learner, rows, spec.sized_for)
        space_for(spec.tuning.sampler, learner.for_rows(spec.sized_for).space, learner.name)
    check_grid(
        spec.tuning.sampler, [name for learner in spec.learners for name in (*learner.space, *learner.estimator.fixed)]
    )
    for learner in spec.layers[0]:
        _check_categories(learner, rows)


def check_folds(spec: StackSpec, folds: list[Fold]) -> None:
    """Refuse folds that cannot serve this tuning or these layers."""
    if is_in_sample(folds):
        if spec.tuning.kind == "shared":
            raise StacklabError(
                "tuning=shared scores trials on the stacking folds, and in_sample has none. Use nested."
            )
        warn("In-sample predictions reward the member that overfits most. Use them to show that, not to build a stack.")
    for _ in spec.layers[1:]:
        folds = restrict(folds, np.unique(np.concatenate([held for _, held in folds])))
        if not folds:
            raise StacklabError(
                "These folds leave no out-of-fold rows to fit the extra layers on. Use kfold, or more folds in time."
            )


def _hidden(learner: Learner, features_by_column: Mapping[str, list[str]], prefix: str) -> tuple[str, ...]:
    columns, drop = learner.preprocessing.columns, learner.preprocessing.drop
    if columns is None and not drop:
        return ()
    for key, names in (("columns", columns or []), ("drop", drop)):
        if unknown := [name for name in names if name not in features_by_column]:
            raise unknown_name(f"feature in learner.{learner.name}.{key}:", unknown[0], features_by_column)
    seen = set(columns or features_by_column) - set(drop)
    if not seen and not prefix:
        raise StacklabError(f"learner.{learner.name}.drop leaves it no column.")
    unseen = [name for name in features_by_column if name not in seen]
    return tuple(prefix + feature for name in unseen for feature in features_by_column[name])


def _check_names(learners: list[Learner], *, keeps_trials: bool) -> None:
    names = [learner.name for learner in learners]
    for learner in learners:
        numbered = re.compile(rf"{re.escape(learner.name)}_\d+")
        has_many = hasattr(learner.sample, "MANY_MEMBERS") or (keeps_trials and learner.space)
        if has_many and (clash := next(filter(numbered.fullmatch, names), None)):
            raise StacklabError(f"'{clash}' could be a member of '{learner.name}'. Give that learner another name.")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise StacklabError(f"The learner '{repeated[0]}' is listed twice. Give a variant its own name and a `base`.")


def _check_categories(learner: Learner, rows: Rows) -> None:
    named = learner.adapter.categories(learner.sample)
    if named and hasattr(rows.X, "columns") and not learner.estimator.is_users:
        positions_of(named, [str(name) for name in rows.X.columns], f"the categories of '{learner.name}'")


def _check_approximation(learner: Learner, count: int) -> None:
    if (large := learner.large) is not None and count > large.above_rows:
        lacks, size = ", ".join(large.lacks), f"above {large.above_rows:,} training rows"
        warn(
            f"'{learner.name}' uses an approximation {size}{lacks and ', without ' + lacks}. "
            f"For the exact method, raise learner.{learner.name}.large.above_rows."
            if large.learner
            else f"'{learner.name}' stays exact {size}, which can be slow: its approximation lacks {lacks}."
        )


def _check_learner(learner: Learner, rows: Rows, count: int) -> None:
    used = learner.for_rows(count)
    if (learner.preprocessing.hidden or learner.preprocessing.screen) and learner.names_positions:
        raise StacklabError(
            f"'{learner.name}' has a parameter that lists features by position, which columns, drop and screen would "
            "shift. Give that parameter by the features' names."
        )
    if rows.weight is not None and not used.estimator.takes_weights:
        warn(f"'{learner.name}' takes no sample weights, so it is fitted without them. Its scores still use them.")
    if (most_columns := getattr(used.sample, "MOST_COLUMNS", None)) is None:
        return
    columns = min(rows.X.shape[1] - len(learner.preprocessing.hidden), learner.preprocessing.screen or math.inf)
    if columns > most_columns:
        raise StacklabError(
            f"'{learner.name}' can search at most {most_columns} features, and there are {columns}. "
            "Drop some, or use lasso."
        )
