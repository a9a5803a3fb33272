"""Fair predictions for the rows on which a fit stopped early.

The fit kept the stage that suited those rows best, so its own predictions flatter them. On a fold of 20 rows, that can
take a quarter off the loss, and the member would get a weight that it has not earned.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from stacklab.core.metrics import SMALLEST_PROBABILITY
from stacklab.core.rows import Rows

MOST_ROWS = 1000
"""On more rows than this, the choice of one stage flatters too little to matter."""
_GROWTH = 1.12


def rounds_to_record(most: int) -> list[int]:
    """Counts of rounds from 1 to `most`. Each is about an eighth more than the one before."""
    return np.unique(np.geomspace(1, most, 2 + int(np.log(most) / np.log(_GROWTH))).round().astype(int)).tolist()


def chosen_by_other_rows(stages: list[np.ndarray], rows: Rows, estimator: Any) -> Any:
    """A stand-in for the estimator. For each of the rows, it weighs the stages by the other groups' likelihood.

    Taking the likeliest stage alone would be too harsh. Its luck averages out over the folds' models for new rows.
    """
    groups = np.arange(len(rows)) if rows.groups is None else rows.groups
    others = (groups[:, None] != groups) * (rows.weight_or_ones / rows.weight_or_ones.mean())[:, None]
    if not others.any():
        return estimator
    outputs = np.array(stages, dtype=float).reshape(len(stages), len(rows), -1)
    if hasattr(estimator, "predict_proba"):
        outputs = np.concatenate([1 - outputs, outputs], axis=-1) if outputs.shape[-1] == 1 else outputs
        of_own_class = outputs[:, rows.y[:, None] == estimator.classes_]
        likelihoods = np.log(np.maximum(of_own_class, SMALLEST_PROBABILITY)) @ others
    else:
        squares = (outputs[:, :, 0] - rows.y) ** 2 @ others
        likelihoods = -others.sum(axis=0) / 2 * np.log(np.maximum(squares, np.finfo(float).tiny))
    mixed = np.einsum("sr,srw->rw", softmax(likelihoods, axis=0), outputs)
    return _Replay(mixed, getattr(estimator, "classes_", None))


@dataclass(frozen=True)
class _Replay:
    output: np.ndarray
    classes_: np.ndarray | None

    def predict(self, X: Any, **options: Any) -> np.ndarray:
        return self.output

    predict_proba = predict
