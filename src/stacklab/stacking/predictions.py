"""The members' predictions, which the first stage makes and the second stage combines."""

from dataclasses import dataclass, replace

import numpy as np

from stacklab.core.folds import Fold
from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.stacking.members import Member
from stacklab.stacking.meta_learners.base import Matrix
from stacklab.stacking.variants import Variants


@dataclass(frozen=True, eq=False)
class MemberPredictions:
    """The members of one split, wherever they came from. Arrays have the shape (rows, members, width)."""

    layers: list[list[Member]]
    """The arrays hold the members of one layer after another."""
    oof: np.ndarray
    rows: Rows
    """The training rows that `oof` predicts. Their features, if any, are those that pass through."""
    folds: list[Fold]
    """The folds that made `oof`. If they were repeated, this is the first set."""
    seed: int
    in_sample: bool = False
    test: np.ndarray | None = None
    test_rows: Rows | None = None
    every_layer: bool = False
    variants: Variants | None = None
    varied: np.ndarray | None = None
    """The same as `test`, for each of those variants of the test rows, on a leading axis."""

    @property
    def members(self) -> list[Member]:
        return [member for layer in self.layers for member in layer]

    @property
    def top(self) -> "MemberPredictions":
        """What a meta-learner combines: the last layer, or every one."""
        return self.only(self.members if self.every_layer else self.layers[-1])

    def only(self, members: list[Member]) -> "MemberPredictions":
        names = {member.name for member in members}
        kept = [member.name in names for member in self.members]
        test, varied = (None if each is None else each[..., kept, :] for each in (self.test, self.varied))
        return replace(self, layers=[members], oof=self.oof[:, kept], test=test, varied=varied)

    def without_features(self) -> "MemberPredictions":
        return replace(self, rows=self.rows.with_features(None))

    def matrix(self, metric: Metric) -> Matrix:
        """What a meta-learner is fitted on. It has nothing of the test rows."""
        names, learners = [member.name for member in self.members], [member.learner for member in self.members]
        return Matrix(self.oof, self.rows, names, learners, [] if self.in_sample else self.folds, metric, self.seed)
