"""Ways to put numeric columns on one scale."""

from dataclasses import dataclass

import numpy as np

from stacklab.core.scales import plain_units, rounding_noise, spread_of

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
    """A column that is constant, if only up to rounding, becomes 0 whatever new rows hold: it has no unit."""
    spread = spread_of(numbers)
    return Scaling(numbers.mean(axis=0), np.where(spread > 0, spread, np.inf))


def plain_scaling(numbers: np.ndarray) -> Scaling:
    """Changes only the columns of an extreme size or offset."""
    centre, spread = plain_units(numbers)
    return Scaling(centre, np.where(spread_of(numbers) > 0, spread, np.inf))


def robust_scaling(numbers: np.ndarray) -> RobustScaling:
    skewed = skewness(numbers) > _SKEWED
    tailed = numbers[:, skewed]
    lowest = tailed.min(axis=0)
    typical = [
        np.median(above[above > noise])
        for above, noise in zip((tailed - lowest).T, rounding_noise(tailed), strict=True)
    ]
    tails = Scaling(lowest, np.array(typical))
    standard = standard_scaling(_drawn_in(numbers, skewed, tails))
    return RobustScaling(standard.centre, standard.spread, skewed=skewed, tails=tails)


def skewness(numbers: np.ndarray) -> np.ndarray:
    return (standard_scaling(numbers).apply(numbers) ** 3).mean(axis=0)


def _drawn_in(numbers: np.ndarray, skewed: np.ndarray, tails: Scaling) -> np.ndarray:
    drawn = numbers.copy()
    drawn[:, skewed] = np.arcsinh(tails.apply(numbers[:, skewed]))
    return drawn
