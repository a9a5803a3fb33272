"""How numbers are spread, whatever their unit."""

import numpy as np

_ROUNDING = 16 * np.finfo(float).eps
_PLAIN_SPREADS = (0.1, 1e6)
_PLAIN_OFFSET = 1000


def rounding_noise(values: np.ndarray) -> np.ndarray:
    """For each column, the largest difference between two values that rounding alone could explain."""
    return _ROUNDING * np.maximum(np.abs(values.min(axis=0)), np.abs(values.max(axis=0)))


def spread_of(values: np.ndarray) -> np.ndarray:
    """The standard deviation by column. It is 0 where the values differ by rounding alone."""
    extent = np.ptp(values, axis=0)
    unit = _power_of_two(extent)  # Squares of extreme numbers would overflow or vanish.
    deviations = values / unit
    deviations -= deviations.mean(axis=0)  # In place: `std` would hold a second copy of the table.
    spread = np.sqrt(np.square(deviations, out=deviations).mean(axis=0)) * unit
    return np.where(extent > rounding_noise(values), spread, 0.0)


def plain_units(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each column, what to subtract and divide by to bring it to an ordinary size.

    Without that, float32 and fixed tolerances could not tell its values apart. A column that has an ordinary size
    already gets 0 and 1, so that parameters in its units keep their meaning.
    """
    spread, mean = spread_of(values), values.mean(axis=0)
    is_plain = (_PLAIN_SPREADS[0] <= spread) & (spread <= _PLAIN_SPREADS[1])
    return np.where(np.abs(mean) > _PLAIN_OFFSET * spread, mean, 0.0), np.where(is_plain, 1.0, _power_of_two(spread))


def with_mean_one(weight: np.ndarray | None) -> np.ndarray | None:
    """The weights scaled to a mean of 1. Rows of weight 0 do not count towards the mean."""
    return weight if weight is None or not weight.any() else weight / weight[weight > 0].mean()


def _power_of_two(sizes: np.ndarray) -> np.ndarray:
    """A power of two near each size, or 1 for a size of 0. Dividing by a power of two loses no digits."""
    return np.ldexp(1.0, np.frexp(sizes)[1])
