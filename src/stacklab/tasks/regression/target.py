"""Puts a numeric target on the scale that a learner asks for."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stacklab.core.scales import plain_units, spread_of
from stacklab.core.target import Target, TargetScale

_POWERS = (1.0, 0.5, 0.0)
_LEAST_SKEW = 0.5


@dataclass(frozen=True)
class NumericTarget(Target):
    """The estimator is fitted on (y ** power - centre) / spread. A power of 0 stands for the logarithm."""

    power: float
    centre: float
    spread: float
    highest: float
    """The largest value that the fit saw, as it was coded."""

    @classmethod
    def of(cls, y: np.ndarray, scale: TargetScale) -> "NumericTarget":
        """`unskewed` takes the root or the logarithm, whichever is most symmetric, and then standardizes.

        `plain` changes only a target of an extreme size or offset.
        """
        power = _most_symmetric_power(y) if scale == "unskewed" else 1.0
        raised, centre, spread = _raised(y, power), 0.0, 1.0
        if scale == "plain":
            centre, spread = map(float, plain_units(y))
        elif scale != "as_is":
            centre, spread = float(raised.mean()), float(spread_of(raised)) or 1.0
        return NumericTarget(power, centre, spread, float(((raised - centre) / spread).max()))

    def encode(self, y: np.ndarray, estimator: Any = None) -> np.ndarray:
        return (_raised(y, self.power) - self.centre) / self.spread

    def as_output(self, y: np.ndarray) -> np.ndarray:
        return self.encode(y)[:, None]

    def output(self, estimator: Any, X: Any, **options: Any) -> np.ndarray:
        return self.decode(np.asarray(estimator.predict(X, **options), dtype=float))

    def decode(self, output: np.ndarray) -> np.ndarray:
        """From (rows,) or (rows, members)."""
        values = output.reshape(len(output), -1, 1)
        if self.power == 1:
            return values * self.spread + self.centre
        # Undoing the transform would blow up a prediction that is far above every target seen.
        transformed = np.minimum(values, self.highest + 0.5) * self.spread + self.centre
        return np.exp(transformed) if self.power == 0 else np.maximum(transformed, 0) ** (1 / self.power)


def _most_symmetric_power(y: np.ndarray) -> float:
    if y.min() < 0 or not spread_of(y) or _skew(y) < _LEAST_SKEW:
        return 1.0
    return min((power for power in _POWERS if power or y.min() > 0), key=lambda power: abs(_skew(_raised(y, power))))


def _skew(y: np.ndarray) -> float:
    return float((((y - y.mean()) / spread_of(y)) ** 3).mean())


def _raised(y: np.ndarray, power: float) -> np.ndarray:
    return y**power if power else np.log(y)
