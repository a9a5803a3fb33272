"""One fit of a learner: from features to checked predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stacklab.core.rows import Features
from stacklab.core.target import Target
from stacklab.learners.calibration import Calibration
from stacklab.learners.space import Params
from stacklab.preprocessing.encoding import Encoder


@dataclass(frozen=True)
class Model:
    """A fitted estimator, with the preprocessing before it and the decoding after it."""

    encoder: Encoder
    target: Target
    estimator: Any
    calibration: Calibration | None
    takes_raw: bool = False
    """Whether it was fitted on X as its caller passed it."""
    settled: Params | None = None
    """The parameters that the fit chose by itself, if any."""
    predict_options: Params | None = None
    fair: tuple[np.ndarray, np.ndarray] | None = None
    """Positions among the rows that it stopped on, and the output that each gets when the others choose the stop."""

    def predict(self, X: Features) -> np.ndarray:
        """Of shape (rows, members, width)."""
        return self.predict_encoded(self.encoder.transform(X))

    def output(self, X: Features) -> np.ndarray:
        """The predictions for encoded features, before any calibration."""
        # With `copy=False`, an estimator overwrites its input.
        output = self.target.output(self.estimator, X.copy(), **self.predict_options or {})
        if len(output) != X.shape[0]:
            raise ValueError(f"It gave {len(output):,} predictions for {X.shape[0]:,} rows.")
        return output

    def predict_encoded(self, X: Features) -> np.ndarray:
        return self._finished(self.output(X))

    def unflattered(self, predictions: np.ndarray) -> np.ndarray:
        """Its predictions, if their first rows are those that it stopped on, with the fair ones in their place."""
        if self.fair is not None:
            positions, output = self.fair
            predictions[positions] = self._finished(output)
        return predictions

    def _finished(self, output: np.ndarray) -> np.ndarray:
        if self.calibration is not None:
            return self.calibration.apply(output)
        # Among decision values, a class that the fit never saw ranks below the others.
        lowest = np.min(output, axis=-1, keepdims=True, initial=0.0, where=np.isfinite(output))
        return np.where(np.isneginf(output) & (output.shape[-1] > 1), lowest - 1, output)
