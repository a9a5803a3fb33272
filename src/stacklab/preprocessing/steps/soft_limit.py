"""Bounds standard scores smoothly, so that no outlier dominates a distance or a gradient."""

from dataclasses import dataclass

import numpy as np

from stacklab.preprocessing.step import Step


@dataclass(frozen=True)
class SoftLimit(Step):
    limit: float = 4.0

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X / np.sqrt(1 + (X / self.limit) ** 2)
