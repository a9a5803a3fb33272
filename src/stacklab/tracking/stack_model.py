"""A fitted stack with all that it needs to answer for new rows."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stacklab.core.errors import StacklabError
from stacklab.core.task import Task
from stacklab.data.schema import Schema
from stacklab.stacking.effects import effects
from stacklab.stacking.intervals import Conformal
from stacklab.tracking.intervals import half_width

INTERVAL_COLUMNS = ["lower", "upper"]
_FEWEST_ROWS_A_THREAD = 1000


class Stack(Protocol):
    """What a saved model needs of a fitted stack."""

    @property
    def task(self) -> Task: ...

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The predictions, of shape (rows, width)."""

    def by_member(self, X: pd.DataFrame) -> dict[str, np.ndarray]: ...


@dataclass(frozen=True, eq=False)
class StackModel:
    """What `stacklab predict` and MLflow's pyfunc call."""

    stack: Stack
    schema: Schema
    residuals: np.ndarray | None
    """The cross-validated target minus prediction, on the scale that was fitted."""
    conformal: Conformal | None = None
    """Without it, every row's interval comes from the plain residuals."""
    threads: int = 1
    background: pd.DataFrame | None = None
    """The features that effects are measured from: one row of typical values, or a sample of the training rows."""

    @property
    def probability_columns(self) -> list[str]:
        return self.stack.task.columns("proba") if self.stack.task.output_name == "proba" else []

    def predict(self, data: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """What MLflow calls: raw columns in, and one row of answers for each row, under the same index."""
        features = self.schema.features(data.reset_index(drop=True))
        return self.predict_features(features, (params or {}).get("interval")).set_axis(data.index)

    def predict_features(self, features: pd.DataFrame, interval: float | None = None) -> pd.DataFrame:
        """`prediction`, then `proba:<class>` or, if `interval` gives a level, `lower` and `upper`."""
        margin = None if interval is None else self._half_width(interval)
        # scikit-learn refuses a table with no rows.
        values = self._values(features) if len(features) else np.empty((0, self.stack.task.width))
        table = self.stack.task.answers(values)
        if margin is not None:
            spreads = self.conformal.spreads(features, values[:, 0])[:, None] if self.conformal else 1
            table[INTERVAL_COLUMNS] = values + spreads * np.array([-margin, margin])
        return np.expm1(table) if self.schema.target_transform == "log1p" else table

    def explain(self, data: pd.DataFrame) -> pd.DataFrame:
        """The columns of `predict`, and those of `predict --explain`."""
        features = self.schema.features(data.reset_index(drop=True))
        return self.predict_features(features).join(self.explain_features(features)).set_axis(data.index)

    def explain_features(self, features: pd.DataFrame) -> pd.DataFrame:
        """`member:<name>`, `effect:(base)` and `effect:<column>`. All are about one number of each prediction."""
        if self.background is None:
            raise StacklabError("This model has no typical values to explain by. Fit it again with `stacklab fit`.")
        back = np.expm1 if self.schema.target_transform == "log1p" else np.positive
        at, columns = self.stack.task.explained(self._values(features)), self.schema.features_by_column
        base, each = effects(lambda X: back(self._values(X)), features, at, self.background, list(columns.values()))
        members = self.stack.by_member(features).items()
        table = {f"member:{name}": back(own[np.arange(len(own)), at]) for name, own in members}
        named = zip(["(base)", *columns], [base, *each.T], strict=True)
        return pd.DataFrame(table | {f"effect:{name}": own for name, own in named})

    def _values(self, features: pd.DataFrame) -> np.ndarray:
        threads = min(self.threads, len(features) // _FEWEST_ROWS_A_THREAD)
        if threads < 2:
            return self.stack.predict(features)
        blocks = [features.take(block) for block in np.array_split(np.arange(len(features)), threads)]
        # The libraries change the filters of warnings for a moment, and threads could leave them changed.
        with threadpool_limits(1, "blas"), warnings.catch_warnings(), ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(self.stack.predict, blocks)))

    def _half_width(self, level: float) -> float:
        if not self.stack.task.usage.has_residuals:
            raise StacklabError(
                f"Intervals are for a model that predicts one number, and this is for {self.stack.task}."
            )
        if self.residuals is None:
            raise StacklabError(
                "Intervals need residuals on rows that the members had not seen, and this run used folds=in_sample. "
                "Run and fit it again with folds=kfold."
            )
        conformal = self.conformal or Conformal(self.residuals)
        return half_width(conformal.ratios, level, conformal.weights)
