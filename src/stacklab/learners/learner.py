"""A learner prepares a fold's rows once, and then fits any number of configurations on them."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from stacklab.core.estimators import parts_of
from stacklab.core.rows import Rows
from stacklab.core.scales import with_mean_one
from stacklab.core.target import Target, TargetUser
from stacklab.learners import stopping
from stacklab.learners.adapters import adapter_for
from stacklab.learners.adapters.base import Adapter, FitContext
from stacklab.learners.calibration import Calibration
from stacklab.learners.cost import Cost
from stacklab.learners.estimator import Estimator
from stacklab.learners.factory import parse_calls, targets_in
from stacklab.learners.fitting_rows import as_examples, at_most, with_rows_to_stop_on, with_weight
from stacklab.learners.limits import Limits
from stacklab.learners.model import Model
from stacklab.learners.names import PATIENCE
from stacklab.learners.preprocessing import Preprocessing
from stacklab.learners.search import Search
from stacklab.learners.space import Params, Space
from stacklab.preprocessing.encoding import Encoder
from stacklab.preprocessing.steps.kernel_columns import KernelColumns

_BY_POSITION = re.compile(r"monoton|interaction_c|cat(egorical)?_feature|feature_(weights|types|contri)")


@dataclass(frozen=True)
class Configuration:
    """What tuning decides."""

    params: Params = field(default_factory=dict)
    calibration: Calibration | None = None


@dataclass(frozen=True, eq=False)
class Prepared:
    """Fitting rows with their features encoded, and the encoder and the target's coding that were learned from them."""

    rows: Rows
    encoder: Encoder
    target: Target


@dataclass(frozen=True)
class Learner:
    """An estimator with its search, its preprocessing and the limits on its work."""

    name: str
    estimator: Estimator
    search: Search = field(default_factory=Search)
    preprocessing: Preprocessing = field(default_factory=Preprocessing)
    limits: Limits = field(default_factory=Limits)
    calibrate: bool = False
    """Whether its output is turned into calibrated probabilities."""
    score_members: bool = False
    """Whether each of its members is a method in the results."""
    large: "Approximation | None" = None
    file: str | None = None
    """The file of its predictions, if they were made elsewhere. Nothing is fitted then."""

    @property
    def space(self) -> Space:
        return self.search.space

    @property
    def sample(self) -> Any:
        return self.estimator.sample

    @property
    def adapter(self) -> Adapter:
        return self.estimator.adapter

    @property
    def cost(self) -> Cost:
        return self.adapter.cost(self.sample)

    @property
    def targets(self) -> list[Any]:
        """The classes and functions that its definition names. Their code goes to workers and into saved models."""
        choices = [parse_calls(dimension.choices) for dimension in self.space.values()]
        targets = list(targets_in([self.estimator.factory, choices, self.preprocessing.first_steps]))
        if self.estimator.adapter_class:
            targets.append(self.estimator.adapter_class)
        if self.large and self.large.learner:
            targets += self.large.learner.targets
        return targets

    @cached_property
    def names_positions(self) -> bool:
        """Whether a parameter, such as `monotone_constraints`, lists the features by position."""
        searched = [(name, value) for name, dimension in self.space.items() for value in dimension.extremes]
        values = [*self.estimator.params.items(), *searched]
        return any(_BY_POSITION.search(name) and str(value).startswith(("[", "(")) for name, value in values)

    @property
    def changed_params(self) -> set[str]:
        """The parameters that are searched, or that differ from the defaults of the estimator's class."""
        return self.estimator.changed_params | self.space.keys()

    def is_plain(self, *kinds: type, but: set[str]) -> bool:
        """True if its estimator is one of these classes, and every parameter but those named keeps its default."""
        return type(self.sample) in kinds and self.changed_params <= but

    def extremes(self, parameter: str) -> list[Any]:
        """A parameter's choices or bounds, or its one value if it is not searched."""
        return self.space[parameter].extremes if parameter in self.space else [getattr(self.sample, parameter)]

    def starts_within(self, space: Space) -> list[Params]:
        """The configurations that a study of this space tries first."""
        return self.search.starts_within(space, self.estimator.params)

    def with_space(self, space: Space) -> "Learner":
        return replace(self, search=replace(self.search, space=space))

    def with_preprocessing(self, **changes: Any) -> "Learner":
        return replace(self, preprocessing=replace(self.preprocessing, **changes))

    def stopping_as_asked(self) -> "Learner":
        """The learner with any early stopping that its estimator's own parameters ask for."""
        tried = [{PATIENCE: rounds} for rounds in self.extremes(PATIENCE)] if PATIENCE in self.space else [{}]
        usual = self.limits.early_stopping
        patience = max(self.adapter.patience(self.estimator.build(params), usual) for params in tried)
        return replace(self, limits=replace(self.limits, early_stopping=patience or None))

    def for_rows(self, count: float) -> "Learner":
        """The learner itself, or its approximation if there are that many training rows."""
        if self.large is None or self.large.learner is None or count <= self.large.above_rows:
            return self
        renamed = replace(self.large.learner, name=self.name)
        return renamed.with_preprocessing(free_text=self.preprocessing.free_text, hidden=self.preprocessing.hidden)

    def prepare(self, rows: Rows, seed: int = 0) -> Prepared:
        """Learn the preprocessing and the target's coding from these rows. `seed` is for steps that draw at random."""
        rows = at_most(with_weight(rows), self.limits.most_rows)
        encoder, X = self._encoder(seed).fit(rows)
        weight = with_mean_one(rows.weight) if self.preprocessing.unit_free else rows.weight
        return Prepared(replace(rows.with_features(X), weight=weight), encoder, self.target_for(rows))

    def target_for(self, rows: Rows) -> Target:
        """The coding of the target for a fit on these rows."""
        scale = self.preprocessing.target_scale
        if scale == "as_is" and self.preprocessing.unit_free:
            scale = "plain"
        return rows.task.target(rows.y, scale, TargetUser(self.sample, self.space, self.estimator.gives_decisions))

    def fit(self, prepared: Prepared, configuration: Configuration, seed: int, stop_on: Rows | None = None) -> Model:
        """`stop_on` has encoded features. Without it, early stopping holds out some of the prepared rows."""
        if not self.estimator.by_column:
            return self._fit_one(prepared, configuration, seed, stop_on)
        configurations = [Configuration(configuration.params | column) for column in self.estimator.by_column]
        models = [self._fit_one(prepared, each, seed, stop_on) for each in configurations]
        return replace(models[len(models) // 2], estimator=[model.estimator for model in models])

    def _encoder(self, seed: int) -> Encoder:
        if self.estimator.takes_kernel:
            return Encoder([KernelColumns()])
        return self.preprocessing.encoder(self.names_positions, self.adapter.categories(self.sample), seed)

    def _fit_one(self, prepared: Prepared, configuration: Configuration, seed: int, stop_on: Rows | None) -> Model:
        estimator = prepared.target.adapted(self.estimator.build(configuration.params))
        estimator, changed = self.adapter.suited_to(estimator, prepared.rows)
        model = Model(prepared.encoder, prepared.target, estimator, configuration.calibration, self.estimator.is_users)
        if prepared.target.is_constant:  # The estimator is never asked for a prediction.
            return model
        context = self._context(estimator, prepared, seed, stop_on)
        for part in parts_of(estimator):
            adapter = self.adapter if part is estimator else adapter_for(part, is_users=True)()
            adapter.configure(part, context)
        settled = changed | (self.adapter.fit(estimator, context) or {})
        if context.stages and context.stop_on is not None and stop_on is not None:
            stand_in = stopping.chosen_by_other_rows(context.stages, context.stop_on, estimator)
            usable = _usable(stop_on, prepared.target)
            model = replace(model, fair=(usable, prepared.target.output(stand_in, stop_on.take(usable).X)))
        return replace(model, settled=settled or None, predict_options=self.adapter.predict_options(estimator) or None)

    def _context(self, estimator: Any, prepared: Prepared, seed: int, stop_on: Rows | None) -> FitContext:
        rows, target, is_predicted = prepared.rows, prepared.target, stop_on is not None
        patience = self.adapter.patience(estimator, self.limits.early_stopping)
        if not patience:
            stop_on = None
        elif stop_on is None:
            rows, stop_on = with_rows_to_stop_on(rows, seed)
        stages: list[np.ndarray] | None = None
        if stop_on is not None:
            usable = _usable(stop_on, target)
            stop_on = as_examples(stop_on.take(usable), target, estimator) if len(usable) else None
            stages = [] if is_predicted and 0 < len(usable) <= stopping.MOST_ROWS else None
        examples = with_weight(as_examples(rows, target, estimator))
        examples = replace(examples, weight=None) if rows.weight is None else examples
        threads = None if self.estimator.is_users else 1
        return FitContext(examples, prepared.encoder, seed, threads, stop_on, patience, stages)


def _usable(stop_on: Rows, target: Target) -> np.ndarray:
    return np.flatnonzero(target.knows(stop_on.y) & (stop_on.weight_or_ones > 0))


@dataclass(frozen=True)
class Approximation:
    """What a learner becomes above a number of training rows."""

    above_rows: int
    learner: Learner | None
    """None if the approximation would be another model, so that the exact method stays."""
    lacks: list[str]
    """The learner's parameters that the approximation does not have."""
