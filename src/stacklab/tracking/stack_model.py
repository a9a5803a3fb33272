"""A fitted stack with all that it needs to answer for new rows."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.data.schema import Schema
from stacklab.storage.tables import prediction_columns
from stacklab.tracking.intervals import half_width

PREDICTION = "prediction"
INTERVAL_COLUMNS = ["lower", "upper"]


class Stack(Protocol):
    @property
    def classes(self) -> np.ndarray | None: ...

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Of shape (rows, 1) for regression, and (rows, classes) otherwise."""


@dataclass(frozen=True, eq=False)
class StackModel:
    stack: Stack
    schema: Schema
    residuals: np.ndarray | None
    """The cross-validated target minus prediction, on the scale that was fitted."""

    @property
    def probability_columns(self) -> list[str]:
        classes = self.stack.classes
        return [] if classes is None else prediction_columns("proba", [str(label) for label in classes])

    def predict(self, data: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """What MLflow calls: raw columns in, and one row of answers for each row, under the same index."""
        features = self.schema.features(data.reset_index(drop=True))
        return self.predict_features(features, (params or {}).get("interval")).set_axis(data.index)

    def predict_features(self, features: pd.DataFrame, interval: float | None = None) -> pd.DataFrame:
        """`prediction`, then `proba:<class>` or, if `interval` gives a level, `lower` and `upper`."""
        margin = None if interval is None else self._half_width(interval)
        # scikit-learn refuses a table with no rows.
        values = self.stack.predict(features) if len(features) else np.empty((0, len(self.probability_columns) or 1))
        if self.stack.classes is not None:
            table = pd.DataFrame(values, columns=self.probability_columns, dtype=float)
            table.insert(0, PREDICTION, self.stack.classes[values.argmax(axis=1)])
            return table
        table = pd.DataFrame(values, columns=[PREDICTION], dtype=float)
        if margin is not None:
            table[INTERVAL_COLUMNS] = values + np.array([-margin, margin])
        return np.expm1(table) if self.schema.target_transform == "log1p" else table

    def _half_width(self, level: float) -> float:
        if self.stack.classes is not None:
            raise StacklabError("Intervals are for regression. This model classifies, and gives probabilities instead.")
        if self.residuals is None:
            raise StacklabError(
                "Intervals need residuals on rows that the members had not seen, and this run used folds=in_sample. "
                "Run and fit it again with folds=kfold."
            )
        return half_width(self.residuals, level)
