"""One split, as the learners get it."""

from dataclasses import dataclass, field

import numpy as np

from stacklab.core.folds import Fold
from stacklab.core.rows import Rows, SharedFeatures
from stacklab.stacking.variants import Variants


@dataclass(frozen=True, eq=False)
class SplitData:
    """It holds positions in the table's features, and no target of a test row."""

    features: SharedFeatures
    train: np.ndarray
    test: np.ndarray | None
    rows: Rows
    """The training rows, without their features."""
    folds: list[Fold]
    seed: int
    raw: SharedFeatures | None = None
    """For a user's own estimators, where X was passed in another form than `features`."""
    variants: Variants | None = None
    given: dict[str, np.ndarray] = field(default_factory=dict)
    """By learner, predictions that were made elsewhere: of the training rows out of fold, then of the test rows."""

    @classmethod
    def of_all(cls, rows: Rows, folds: list[Fold], seed: int) -> "SplitData":
        """With no test rows."""
        raw = None if rows.raw is None else SharedFeatures(rows.raw)
        return cls(rows.features, np.arange(len(rows)), None, rows.with_features(None), folds, seed, raw)
