"""Pooling: weights that are at least 0 and lean towards simple shares. Each task has its own likelihood."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import NonNegativeFloat
from scipy.special import softmax

from stacklab.stacking.meta_learners.base import Matrix, MetaLearner


class Pool(MetaLearner):
    """Minimises the rows' negative log likelihood plus `shrinkage` * |weights - shares|²."""

    passthrough: ClassVar = None

    shrinkage: NonNegativeFloat = 8.0
    shares: Literal["equal", "merit"] = "equal"
    floors: bool = False
    """For classes: whether to fit a least probability for each."""

    def penalty(self, matrix: Matrix) -> float:
        """The shrinkage, for a likelihood that is a mean over the rows."""
        return self.shrinkage / matrix.rows.weight_or_ones.sum()

    def shares_of(self, losses: np.ndarray, matrix: Matrix) -> np.ndarray:
        """What the weights are drawn towards, from the members' losses, which have the shape (rows, members).

        By merit, a member's share falls by a factor of e for each standard error that it lies behind the best one.
        So members that the rows cannot tell apart share alike, and useless ones get next to nothing.
        """
        if self.shares == "equal":
            return np.full(losses.shape[1], 1 / losses.shape[1])
        excess = losses - losses[:, [(matrix.weight @ losses).argmin()]]
        behind = matrix.weight @ excess
        errors = np.sqrt(matrix.weight @ (excess - behind) ** 2 / matrix.rows.weight_or_ones.sum())
        # With its own standard error, a member that is wild on one row would never be far behind.
        return softmax(-behind / (np.median(errors) or errors.max() or 1.0))
