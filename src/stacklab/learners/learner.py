"""A learner: prepare a fold's rows once, then fit any number of configurations on them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from stacklab.core.rows import Features, Rows
from stacklab.core.task import Target, TargetScale
from stacklab.learners.adapters import adapter_for
from stacklab.learners.adapters.base import Adapter, FitContext
from stacklab.learners.calibration import Calibration
from stacklab.learners.encoding import Encoder, Preprocess
from stacklab.learners.factory import EstimatorFactory, parse_calls, targets_in
from stacklab.learners.space import Params, Space


@dataclass(frozen=True)
class Configuration:
    """What tuning decides."""

    params: Params = field(default_factory=dict)
    calibration: Calibration | None = None


@dataclass(frozen=True, eq=False)
class Prepared:
    """Fitting rows with their features encoded, and what was learned on the way."""

    rows: Rows
    encoder: Encoder
    target: Target


@dataclass(frozen=True)
class Model:
    """One fit of a learner."""

    encoder: Encoder
    target: Target
    estimator: Any
    calibration: Calibration | None
    takes_raw: bool = False
    """Whether it was fitted on X as its caller passed it."""

    def predict(self, X: Features) -> np.ndarray:
        """Of shape (rows, members, width)."""
        return self.predict_encoded(self.encoder.transform(X))

    def predict_encoded(self, X: Features) -> np.ndarray:
        output = self.target.output(self.estimator, X)
        if self.calibration is not None:
            return self.calibration.apply(output)
        # Among decision values, a class that the fit never saw ranks below the others.
        lowest = np.min(output, axis=-1, keepdims=True, initial=0.0, where=np.isfinite(output))
        return np.where(np.isneginf(output) & (output.shape[-1] > 1), lowest - 1, output)


@dataclass(frozen=True)
class Learner:
    """An estimator with its preprocessing and its search space."""

    name: str
    factory: EstimatorFactory
    space: Space = field(default_factory=dict)
    fixed: Params = field(default_factory=dict)
    """Parameters that the user took out of the search. The factory has them too; these are for the record."""
    preprocess: Preprocess = "none"
    target_scale: TargetScale = "as_is"
    calibrate: bool = False
    start: list[Params] = field(default_factory=list)
    """Configurations that a study tries first."""
    margin: float = 0.0
    """The standard errors by which a later trial has to beat the first of those."""
    trials: int | None = None
    """The most trials worth spending on this learner."""
    fast_path: str | None = None
    adapter_class: type[Adapter] | None = None
    """Unless it is given, it follows from the estimator's library and `fast_path`."""
    is_users: bool = False
    """True for an estimator that was passed in Python. It gets X as it was passed, and keeps its own threads."""
    score_members: bool = False
    """Whether each of its members is a method in the results."""
    large: "tuple[int, Learner] | None" = None
    """Above this many training rows, the approximation to use instead."""

    @cached_property
    def sample(self) -> Any:
        """An unfitted estimator to ask questions of."""
        return self.factory.build({})

    @cached_property
    def adapter(self) -> Adapter:
        return (self.adapter_class or adapter_for(self.sample, self.fast_path))()

    @property
    def targets(self) -> list[Any]:
        """The classes and functions that its definition names."""
        choices = [parse_calls(dimension.choices) for dimension in self.space.values()]
        return [*targets_in([self.factory, choices]), *filter(None, [self.adapter_class])]

    @property
    def takes_weights(self) -> bool:
        return self.adapter.takes_weights(self.sample)

    def is_plain(self, *kinds: type, but: set[str]) -> bool:
        """True if its estimator is one of these classes, and every parameter but those named keeps its default."""
        if type(self.sample) not in kinds:
            return False
        defaults = type(self.sample)().get_params()
        changed = {name for name, value in self.sample.get_params().items() if repr(value) != repr(defaults.get(name))}
        return changed | self.space.keys() <= but

    def extremes(self, parameter: str) -> list[Any]:
        """A parameter's choices or bounds, or its one value if it is not searched."""
        return self.space[parameter].extremes if parameter in self.space else [getattr(self.sample, parameter)]

    def for_rows(self, count: int) -> "Learner":
        """Itself, or its approximation if that many training rows call for it."""
        return replace(self.large[1], name=self.name) if self.large is not None and count > self.large[0] else self

    def prepare(self, rows: Rows) -> Prepared:
        encoder = Encoder(self.preprocess)
        encoded = rows.with_features(encoder.fit_transform(rows))
        return Prepared(encoded, encoder, rows.task.target(rows.y, self.target_scale))

    def fit(self, prepared: Prepared, configuration: Configuration, seed: int) -> Model:
        if prepared.target.is_constant:
            return Model(prepared.encoder, prepared.target, DummyClassifier(), None)
        estimator = self.factory.build(configuration.params)
        rows = replace(prepared.rows, y=prepared.target.encode(prepared.rows.y, estimator))
        self.adapter.fit(estimator, FitContext(rows, prepared.encoder, seed, None if self.is_users else 1))
        return Model(prepared.encoder, prepared.target, estimator, configuration.calibration, self.is_users)
