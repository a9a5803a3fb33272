"""The row weights of a run that has them. They have a file of their own, so that no program takes them for a member."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stacklab.storage.tables import SplitPredictions


@dataclass(frozen=True)
class WeightedPredictions(SplitPredictions):
    row_weights: pd.DataFrame
    """`row, weight`, for the split's training and test rows."""


def weights_of(predictions: SplitPredictions, rows: pd.Series) -> np.ndarray:
    """Ones, where the split has none."""
    if not isinstance(predictions, WeightedPredictions):
        return np.ones(len(rows))
    return predictions.row_weights.set_index("row")["weight"].loc[rows].to_numpy(float)
