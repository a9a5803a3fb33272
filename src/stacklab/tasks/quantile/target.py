"""A numeric target, for an estimator that gives several quantiles."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stacklab.tasks.regression.target import NumericTarget


@dataclass(frozen=True)
class QuantileTarget(NumericTarget):
    """Scaling the target keeps the order of its values, so quantiles can be scaled back."""

    width: int

    def as_output(self, y: np.ndarray) -> np.ndarray:
        return np.repeat(super().as_output(y), self.width, axis=1)

    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        """A list holds an estimator for each level."""
        estimators = estimator if isinstance(estimator, list) else [estimator]
        return self.decode(np.column_stack([each.predict(X, **options) for each in estimators]).astype(float))

    def decode(self, output: np.ndarray) -> np.ndarray:
        """From (rows, levels)."""
        values = super().decode(output).swapaxes(1, 2)
        if values.shape[2] != self.width:
            raise ValueError(f"It gave {values.shape[2]} numbers for each row, and there are {self.width} quantiles.")
        return np.sort(values, axis=-1)
