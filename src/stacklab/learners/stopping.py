"""Fair predictions for the rows on which a fit stopped early.

The fit kept the stage that suited those rows best, so its own predictions flatter them. On a fold of 20 rows, that can
take a quarter off the loss, and the member would get a weight that it has not earned.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from stacklab.core.folds import units_of
from stacklab.core.metrics import SMALLEST_PROBABILITY
from stacklab.core.rows import Rows

MOST_ROWS = 1000
"""On more rows than this, the choice of one stage flatters too little to matter."""
_GROWTH, _TINY = 1.12, 1e-300


def rounds_to_record(most: int) -> list[int]:
    """Counts of rounds from 1 to `most`. Each is about an eighth more than the one before."""
    return np.unique(np.geomspace(1, most, 2 + int(np.log(most) / np.log(_GROWTH))).round().astype(int)).tolist()


def chosen_by_other_rows(stages: list[np.ndarray], rows: Rows, estimator: Any) -> Any:
    """A stand-in for the estimator. For each of the rows, it weighs the stages by the other groups' likelihood.

    Taking the likeliest stage alone would be too harsh. Its luck averages out over the folds' models for new rows.
    """
    groups, weight = units_of(rows), rows.weight_or_ones / rows.weight_or_ones[rows.weight_or_ones > 0].mean()
    if not groups.any():
        return estimator

    def over_other_groups(values: np.ndarray) -> np.ndarray:
        by_group = np.array([np.bincount(groups, weight * own) for own in values])
        return (by_group.sum(axis=1, keepdims=True) - by_group)[:, groups]

    outputs = np.array(stages, dtype=float).reshape(len(stages), len(rows), -1)
    if hasattr(estimator, "predict_proba"):
        outputs = np.concatenate([1 - outputs, outputs], axis=-1) if outputs.shape[-1] == 1 else outputs
        of_own_class = outputs[:, rows.y[:, None] == estimator.classes_]
        likelihoods = over_other_groups(np.log(np.maximum(of_own_class, SMALLEST_PROBABILITY)))
    else:
        squares = over_other_groups((outputs[:, :, 0] - rows.y) ** 2)
        likelihoods = -over_other_groups(np.ones((1, len(rows)))) / 2 * np.log(np.maximum(squares, _TINY))
    mixed = np.einsum("sr,srw->rw", softmax(likelihoods, axis=0), outputs)
    return _Replay(mixed, getattr(estimator, "classes_", None))


@dataclass(frozen=True)
class _Replay:
    output: np.ndarray
    classes_: np.ndarray | None

    def predict(self, X: Any, **options: Any) -> np.ndarray:
        return self.output

    predict_proba = predict
