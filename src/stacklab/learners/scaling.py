"""Ways to put numeric columns on one scale."""

from dataclasses import dataclass

import numpy as np

_SOFT_LIMIT = 4.0
_SKEWED = 1.0


@dataclass(frozen=True)
class Scaling:
    """(x - centre) / spread, by column."""

    centre: np.ndarray | float = 0.0
    spread: np.ndarray | float = 1.0

    def apply(self, numbers: np.ndarray) -> np.ndarray:
        return (numbers - self.centre) / self.spread


@dataclass(frozen=True, kw_only=True)
class RobustScaling(Scaling):
    """Long right tails are drawn in by a logarithm, and then no standard score gets past a soft limit."""

    skewed: np.ndarray
    tails: Scaling

    def apply(self, numbers: np.ndarray) -> np.ndarray:
        scores = super().apply(_drawn_in(numbers, self.skewed, self.tails))
        return scores / np.sqrt(1 + (scores / _SOFT_LIMIT) ** 2)


def standard_scaling(numbers: np.ndarray) -> Scaling:
    return Scaling(numbers.mean(axis=0), np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), 1.0))


def robust_scaling(numbers: np.ndarray) -> RobustScaling:
    skewed = skewness(numbers) > _SKEWED
    lowest = numbers[:, skewed].min(axis=0)
    typical = [np.median(column[column > 0]) for column in (numbers[:, skewed] - lowest).T]
    tails = Scaling(lowest, np.array(typical))
    standard = standard_scaling(_drawn_in(numbers, skewed, tails))
    return RobustScaling(standard.centre, standard.spread, skewed=skewed, tails=tails)


def skewness(numbers: np.ndarray) -> np.ndarray:
    return (standard_scaling(numbers).apply(numbers) ** 3).mean(axis=0) * (np.ptp(numbers, axis=0) > 0)


def _drawn_in(numbers: np.ndarray, skewed: np.ndarray, tails: Scaling) -> np.ndarray:
    drawn = numbers.copy()
    drawn[:, skewed] = np.arcsinh(tails.apply(numbers[:, skewed]))
    return drawn
