"""What a handful of splits say about a mean, allowing for the rows that the splits share."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

ALPHA = 0.05


class Estimate(NamedTuple):
    """A mean with its 95% interval and its two-sided p-value against zero. NaN where the splits are too few."""

    mean: float = np.nan
    sd: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    p_value: float = np.nan


def estimate_mean(by_split: pd.Series, splits: pd.DataFrame, independent: bool) -> Estimate:
    """Student's t with the variance of Nadeau and Bengio (2003). For independent splits it is the plain t-test."""
    values, count = by_split.to_numpy(), len(by_split)
    if count < 2:
        return Estimate(float(by_split.mean()))
    overlap = overlap_of(by_split, splits, independent)
    with np.errstate(invalid="ignore", over="ignore"):
        mean, sd = float(values.mean()), float(values.std(ddof=1))
    return student(mean, sd * np.sqrt(1 / count + overlap), count - 1)._replace(sd=sd)


def student(mean: float, error: float, freedom: int) -> Estimate:
    """A t interval and p-value, from a standard error and its degrees of freedom."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        margin = special.stdtrit(freedom, 1 - ALPHA / 2) * error
        p_value = p_values_of(mean, error, freedom)
        return Estimate(mean, np.nan, float(mean - margin), float(mean + margin), float(p_value))


def p_values_of(means: ArrayLike, errors: ArrayLike, freedom: ArrayLike) -> np.ndarray:
    """Two-sided, against zero."""
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        p_values = 2 * special.stdtr(freedom, -np.abs(np.divide(means, errors)))
    return np.where(np.equal(means, 0) & np.equal(errors, 0), 1.0, p_values)


def splits_to_settle(by_split: pd.Series, splits: pd.DataFrame, independent: bool, most: int) -> int | None:
    """How many splits would make a mean of this size and spread significant. None if `most` would not be enough."""
    counts = np.arange(len(by_split) + 1, most + 1)
    errors = by_split.std() * np.sqrt(1 / counts + overlap_of(by_split, splits, independent))
    enough = counts[special.stdtrit(counts - 1, 1 - ALPHA / 2) * errors < abs(by_split.mean())]
    return int(enough[0]) if len(enough) else None


def narrowing(count: int, more: int, overlap: float | None) -> float:
    """The width of an interval with `more` splits, over its width with `count`.

    `overlap` is None if the splits divide the same test rows among them. Then only the degrees of freedom grow.
    """
    counts = np.array([count, more])
    widths = special.stdtrit(counts - 1, 1 - ALPHA / 2) * (1 if overlap is None else np.sqrt(1 / counts + overlap))
    return float(widths[1] / widths[0])


def overlap_of(by_split: pd.Series, splits: pd.DataFrame, independent: bool) -> float:
    used = by_split.index.get_indexer(splits["split"]) >= 0
    return 0 if independent else splits["n_test"].to_numpy()[used].sum() / splits["n_train"].to_numpy()[used].sum()


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. A test that could not be made stays NaN and does not count."""
    tested = np.flatnonzero(~np.isnan(p_values))
    ascending = tested[np.argsort(p_values[tested])]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[ascending] = np.maximum.accumulate(p_values[ascending] * np.arange(len(tested), 0, -1)).clip(max=1)
    return adjusted
