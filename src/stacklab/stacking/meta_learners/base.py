"""What a meta-learner is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from stacklab.core.errors import StacklabError
from stacklab.core.folds import Fold, inner_folds, restrict
from stacklab.core.metrics import Metric
from stacklab.core.names import INTERCEPT
from stacklab.core.rows import Rows
from stacklab.core.validation import Section

NO_WEIGHT = "Every member got a weight of zero: none of them helps to predict the target out of fold."
NEW_FOLDS = 10
_MOST_FOLDS_IF_SLOW = 20


@dataclass(frozen=True, eq=False)
class Matrix:
    """The out-of-fold matrix, with all that a meta-learner may use."""

    Z: np.ndarray
    """Of shape (rows, members, width)."""
    rows: Rows
    """Their features are those that pass through. A meta-learner gets them encoded, with no columns if none do."""
    members: list[str]
    learners: list[str]
    """The learner of each member."""
    folds: list[Fold]
    """The folds that made Z, over its rows. Empty if there are none to use."""
    metric: Metric
    seed: int

    @property
    def weight(self) -> np.ndarray:
        """The rows' weights, summing to 1."""
        return self.rows.weight_or_ones / self.rows.weight_or_ones.sum()

    def take(self, positions: np.ndarray) -> "Matrix":
        folds = restrict(self.folds, positions) if len(self.folds) <= _MOST_FOLDS_IF_SLOW else []
        return replace(self, Z=self.Z[positions], rows=self.rows.take(positions), folds=folds)

    def with_weight(self) -> "Matrix":
        """Without the rows of weight 0, which teach nothing and could leave a fold with no weight at all."""
        counted = np.flatnonzero(self.rows.weight_or_ones)
        return self.take(counted) if 0 < len(counted) < len(self.rows) else self

    def folds_for(self, *, quick: bool) -> list[Fold]:
        """The folds that made Z, or new ones if there are none or too many for slow work. The list may be empty."""
        if self.folds and (quick or len(self.folds) <= _MOST_FOLDS_IF_SLOW):
            return self.folds
        try:
            return inner_folds(self.rows, NEW_FOLDS, self.seed)
        except StacklabError:  # One group.
            return []


class Weight(NamedTuple):
    """What a linear meta-learner gives one member."""

    member: str
    value: float
    label: str | None = None
    """The class, where weights differ by class."""


class Blend(Protocol):
    """A fitted meta-learner."""

    def predict(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Of shape (rows, width)."""

    def weights(self, members: list[str], features: list[str]) -> list[Weight]:
        """Empty if it is not linear."""


class MetaLearner(Section):
    """Its fields are the keys of its YAML definition."""

    passthrough: ClassVar[str | None] = "scaled"
    """The recipe of preprocessing for the original features, or None if it has no use for them."""
    quick: ClassVar[bool] = False
    """True if it can be refitted for every row of leave-one-out."""

    @property
    def targets(self) -> list[Any]:
        """The classes that its definition names."""
        return []

    @property
    def takes_sparse(self) -> bool:
        """Whether sparse features may pass through as they are."""
        return False

    @property
    def counts_weights(self) -> bool:
        """Whether a row of weight 2 counts as two copies of it. A mean below 1 is then scaled up to 1."""
        return True

    def settled(self, matrix: Matrix, cross_validate: "CrossValidate") -> tuple["MetaLearner", list[dict[str, Any]]]:
        """What is to be fitted on this matrix, and the trials of any search that chose it by `cross_validate`."""
        return self, []

    def fit(self, matrix: Matrix) -> Blend:
        raise NotImplementedError


CrossValidate = Callable[[MetaLearner, Matrix], np.ndarray]
"""Gives each row's prediction by a meta-learner that was fitted without it."""


@dataclass(frozen=True)
class WeightedSum:
    """One weight per member, then one per feature that passes through."""

    coefficients: np.ndarray
    intercept: float | None = None

    def predict(self, Z: np.ndarray, features: np.ndarray) -> np.ndarray:
        of_members, of_features = np.split(self.coefficients, [Z.shape[1]])
        prediction = np.einsum("nmw,m->nw", Z, of_members) + (self.intercept or 0.0)
        return prediction + (features @ of_features)[:, None] if len(of_features) else prediction

    def weights(self, members: list[str], features: list[str]) -> list[Weight]:
        weights = [Weight(*pair) for pair in zip(members + features, self.coefficients.tolist(), strict=True)]
        return weights if self.intercept is None else [*weights, Weight(INTERCEPT, self.intercept)]


def choose_on_folds(matrix: Matrix, options: Sequence[Any], fit_all: Callable[[Matrix], Sequence[Blend]]) -> int:
    """The position of the option with the least cross-validated loss; the first wins a tie.

    `fit_all` gives a blend per option, so that it can share work between them.
    """
    folds = matrix.folds_for(quick=False)
    if len(options) == 1 or not folds:
        return len(options) // 2
    predictions = [
        np.stack([blend.predict(matrix.Z[held], matrix.rows.X[held]) for blend in fit_all(matrix.take(fit))])
        for fit, held in folds
    ]
    held_rows = matrix.rows.take(np.concatenate([held for _, held in folds]))
    return int(matrix.metric.loss(held_rows, np.concatenate(predictions, axis=1)).argmin())
