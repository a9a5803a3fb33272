"""Pooling: weights that are at least 0 and lean towards equal shares. Each task has its own likelihood."""

from typing import ClassVar

from pydantic import NonNegativeFloat

from stacklab.stacking.meta_learners.base import Matrix, MetaLearner


class Pool(MetaLearner):
    """Minimises the rows' negative log likelihood plus `shrinkage` * |weights - equal shares|²."""

    passthrough: ClassVar = None

    shrinkage: NonNegativeFloat = 8.0

    def penalty(self, matrix: Matrix) -> float:
        """The shrinkage, for a likelihood that is a mean over the rows."""
        return self.shrinkage / matrix.rows.weight_or_ones.sum()
