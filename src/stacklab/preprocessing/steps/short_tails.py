"""Shortens the long right tail of a skewed column, as a logarithm would."""

from dataclasses import dataclass, field

import numpy as np

from stacklab.core.rows import Features, Rows
from stacklab.core.scales import rounding_noise
from stacklab.preprocessing.step import Column, Step
from stacklab.preprocessing.steps.scaling import standard_scaling

_SKEWED = 1.0


@dataclass(frozen=True, eq=False)
class ShortTails(Step):
    """A skewed column becomes arcsinh((x - lowest) / typical). Unlike a logarithm, that takes any new value."""

    skewed: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    lowest: np.ndarray | float = 0.0
    typical: np.ndarray | float = 1.0
    """The median distance above the lowest value."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        skewness = (standard_scaling(rows.X).transform(rows.X) ** 3).mean(axis=0)
        skewed = skewness > _SKEWED
        tailed = rows.X[:, skewed]
        lowest = tailed.min(axis=0)
        distances = zip((tailed - lowest).T, rounding_noise(tailed), strict=True)
        typical = np.array([np.median(above[above > noise]) for above, noise in distances])
        fitted = ShortTails(skewed, lowest, typical)
        return fitted, fitted.transform(rows.X)

    def transform(self, X: np.ndarray) -> np.ndarray:
        shortened = X.copy()
        shortened[:, self.skewed] = np.arcsinh((X[:, self.skewed] - self.lowest) / self.typical)
        return shortened
