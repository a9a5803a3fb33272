"""A learner: prepare a fold's rows once, then fit any number of configurations on them."""

import math
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from stacklab.core.estimators import parts_of
from stacklab.core.rows import Rows
from stacklab.core.scales import with_mean_one
from stacklab.core.target import Target, TargetScale, TargetUser
from stacklab.learners.adapters import adapter_for
from stacklab.learners.adapters.base import Adapter, FitContext, input_tags
from stacklab.learners.calibration import Calibration
from stacklab.learners.factory import EstimatorFactory, parse_calls, targets_in
from stacklab.learners.fitting_rows import at_most, with_rows_to_stop_on, with_weight
from stacklab.learners.model import Model
from stacklab.learners.names import PATIENCE
from stacklab.learners.space import Dimension, Params, Space
from stacklab.preprocessing.encoding import Encoder, KernelColumns, Preprocess
from stacklab.preprocessing.native import NativeEncoder
from stacklab.preprocessing.selection import Selecting
from stacklab.preprocessing.wide import WideEncoder

_ENCODERS: dict[str, type[Encoder]] = {"native": NativeEncoder, "crossed": NativeEncoder, "sparse": WideEncoder}
_BY_POSITION = re.compile(r"monoton|interaction_c|cat(egorical)?_feature|feature_(weights|types|contri)")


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
class Learner:
    """An estimator with its preprocessing and its search space."""

    name: str
    factory: EstimatorFactory
    space: Space = field(default_factory=dict)
    fixed: Params = field(default_factory=dict)
    """Parameters that the user took out of the search. The factory has them too; these are for the record."""
    preprocess: Preprocess = "none"
    target_scale: TargetScale = "as_is"
    unit_free: bool = False
    """Whether extreme features and targets are brought to an ordinary size, and weights to a mean of 1."""
    free_text: tuple[str, ...] = ()
    """The columns that hold it."""
    text_terms: int = 0
    """How many terms of each such column become features of their own."""
    early_stopping: int | None = None
    """The rounds without a gain after which a fit ends."""
    most_rows: int | None = None
    """A fit of more rows draws this many, or takes the latest."""
    worth: float = 1.0
    """Its share of a budget, beside the other learners'."""
    calibrate: bool = False
    start: list[Params] = field(default_factory=list)
    """Configurations that a study tries first."""
    margin: float = 0.0
    """The standard errors by which a later trial has to beat the first of those."""
    trials: int | None = None
    """The size of its studies, whatever the other learners get."""
    most_trials: int | None = None
    """Without that, the most trials worth spending on it."""
    fast_path: str | None = None
    adapter_class: type[Adapter] | None = None
    """Unless it is given, it follows from the estimator's library or class."""
    is_users: bool = False
    """True for an estimator that was passed in Python. It gets X as it was passed, and keeps its own threads."""
    score_members: bool = False
    """Whether each of its members is a method in the results."""
    large: "Approximation | None" = None
    columns: list[str] | None = None
    drop: list[str] = field(default_factory=list)
    hidden: tuple[str, ...] = ()
    """The features that `columns` and `drop` keep from it."""
    screen: int | None = None
    """How many of its encoded features each fit keeps."""
    by_column: list[Params] = field(default_factory=list)
    """Where its estimator fits one of a prediction's columns at a time, the parameters that choose each."""
    file: str | None = None
    """Its predictions, if they were made elsewhere. Nothing is fitted then."""
    gives_decisions: bool = False
    """Whether a classifier's output is its decision values, though it may have probabilities."""

    @cached_property
    def sample(self) -> Any:
        """An unfitted estimator to ask questions of."""
        return self.factory.build({})

    @cached_property
    def adapter(self) -> Adapter:
        return (self.adapter_class or adapter_for(self.sample, self.is_users))()

    @property
    def targets(self) -> list[Any]:
        """The classes and functions that its definition names."""
        choices = [parse_calls(dimension.choices) for dimension in self.space.values()]
        return [
            *targets_in([self.factory, choices]),
            *filter(None, [self.adapter_class]),
            *(self.for_rows(math.inf).targets if self.large and self.large.learner else []),
        ]

    @cached_property
    def takes_kernel(self) -> bool:
        """Whether X has a column for each training row."""
        return self.is_users and input_tags(self.sample).pairwise

    @cached_property
    def names_positions(self) -> bool:
        """Whether a parameter, such as `monotone_constraints`, speaks of the features by their positions."""
        params = self.sample.get_params() if hasattr(self.sample, "get_params") else {}
        params |= {name: dimension.extremes[-1] for name, dimension in self.space.items()}
        return any(_BY_POSITION.search(name) and str(value).startswith(("[", "(")) for name, value in params.items())

    @property
    def takes_weights(self) -> bool:
        return self.adapter.takes_weights(self.sample)

    @property
    def changed_params(self) -> set[str]:
        """Those that are searched, or differ from the defaults of the estimator's class."""
        defaults = type(self.sample)().get_params()
        changed = {name for name, value in self.sample.get_params().items() if repr(value) != repr(defaults.get(name))}
        return changed | self.space.keys()

    def trials_of(self, usual: int) -> int:
        """The size of its studies, where other learners get `usual`."""
        return self.trials or min(usual, self.most_trials or usual)

    def stopping_as_asked(self) -> "Learner":
        """With the early stopping that its estimator's own parameters ask for, if they ask for any."""
        tried = [{PATIENCE: rounds} for rounds in self.extremes(PATIENCE)] if PATIENCE in self.space else [{}]
        patiences = [self.adapter.patience(self.factory.build(params), self.early_stopping) for params in tried]
        return replace(self, early_stopping=max(patiences) or None)

    def is_plain(self, *kinds: type, but: set[str]) -> bool:
        """True if its estimator is one of these classes, and every parameter but those named keeps its default."""
        return type(self.sample) in kinds and self.changed_params <= but

    def extremes(self, parameter: str) -> list[Any]:
        """A parameter's choices or bounds, or its one value if it is not searched."""
        return self.space[parameter].extremes if parameter in self.space else [getattr(self.sample, parameter)]

    def starts_within(self, space: Space) -> list[Params]:
        """What a study tries first. Values that are missing or outside the space are left to the sampler.

        But the first start is what `margin` guards, so it stays as near as the space allows to the start as it is
        written and, in other dimensions, to the estimator's own values.
        """
        own = self.sample.get_params() if self.start and hasattr(self.sample, "get_params") else {}
        first = [{name: _nearest(space[name], (own | start).get(name)) for name in space} for start in self.start[:1]]
        usable = [
            {name: value for name, value in start.items() if name in space and value in space[name]}
            for start in (*first, *self.start[1:])
        ]
        return usable[:1] + [start for start in usable[1:] if start]

    def for_rows(self, count: float) -> "Learner":
        """Itself, or its approximation if that many training rows call for it."""
        if self.large is None or self.large.learner is None or count <= self.large.above_rows:
            return self
        return replace(self.large.learner, name=self.name, free_text=self.free_text, hidden=self.hidden)

    def prepare(self, rows: Rows) -> Prepared:
        """Learn the preprocessing and the target's coding from these rows."""
        rows = at_most(with_weight(rows), self.most_rows)
        encoder = (KernelColumns if self.takes_kernel else _ENCODERS.get(self.preprocess, Encoder))(
            self.preprocess,
            unit_free=self.unit_free,
            in_place=self.names_positions,
            free_text=self.free_text,
            text_terms=self.text_terms,
            as_categories=self.adapter.categories(self.sample),
        )
        if self.hidden or self.screen:
            encoder = Selecting(encoder, self.hidden, self.screen)
        encoded = rows.with_features(encoder.fit_transform(rows))
        weight = with_mean_one(rows.weight) if self.unit_free else rows.weight
        return Prepared(replace(encoded, weight=weight), encoder, self.target_for(rows))

    def target_for(self, rows: Rows) -> Target:
        """The coding of the target for a fit on these rows."""
        scale = "plain" if self.unit_free and self.target_scale == "as_is" else self.target_scale
        return rows.task.target(rows.y, scale, TargetUser(self.sample, self.space, self.gives_decisions))

    def fit(self, prepared: Prepared, configuration: Configuration, seed: int, stop_on: Rows | None = None) -> Model:
        """`stop_on` has encoded features. Without it, early stopping holds out some of the prepared rows."""
        if self.by_column:
            single = replace(self, by_column=[])
            each = [Configuration(configuration.params | level) for level in self.by_column]
            models = [single.fit(prepared, own, seed, stop_on) for own in each]
            return replace(models[len(models) // 2], estimator=[model.estimator for model in models])
        rows, encoder, target = prepared.rows, prepared.encoder, prepared.target
        estimator = target.adapted(self.factory.build(configuration.params))
        estimator, changed = self.adapter.suited_to(estimator, rows)
        model = Model(encoder, target, estimator, configuration.calibration, self.is_users)
        if target.is_constant:  # The estimator is never asked.
            return model
        if not (patience := self.adapter.patience(estimator, self.early_stopping)):
            stop_on = None
        elif stop_on is None:
            rows, stop_on = with_rows_to_stop_on(rows, seed)

        def coded(some: Rows) -> Rows:
            return replace(some, X=some.X.copy(), y=target.encode(some.y, estimator))

        if stop_on is not None:
            usable = np.flatnonzero(target.knows(stop_on.y) & (stop_on.weight_or_ones > 0))
            stop_on = coded(stop_on.take(usable)) if len(usable) else None
        context = FitContext(coded(rows), encoder, seed, None if self.is_users else 1, stop_on, patience)
        for part in parts_of(estimator):
            (self.adapter if part is estimator else adapter_for(part, is_users=True)()).configure(part, context)
        settled = changed | (self.adapter.fit(estimator, context) or {})
        return replace(model, settled=settled or None, predict_options=self.adapter.predict_options(estimator) or None)


@dataclass(frozen=True)
class Approximation:
    """What a learner becomes above a number of training rows."""

    above_rows: int
    learner: Learner | None
    """None where it cannot do without what it lacks, so that the exact method stays."""
    lacks: list[str]


def _nearest(dimension: Dimension, value: Any) -> Any:
    return dimension.nearest(value) if dimension.choices is None and isinstance(value, int | float) else value
