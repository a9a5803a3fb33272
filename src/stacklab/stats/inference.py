"""What a handful of splits say about a mean, allowing for the rows that the splits share."""

from typing import NamedTuple

import numpy as np
import pandas as pd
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
    used = by_split.index.get_indexer(splits["split"]) >= 0
    overlap = 0 if independent else splits["n_test"].to_numpy()[used].sum() / splits["n_train"].to_numpy()[used].sum()
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        mean, sd = values.mean(), values.std(ddof=1)
        error = sd * np.sqrt(1 / count + overlap)
        margin = special.stdtrit(count - 1, 1 - ALPHA / 2) * error
        p_value = 2 * special.stdtr(count - 1, -abs(mean / error)) if values.any() else 1.0
        return Estimate(float(mean), float(sd), float(mean - margin), float(mean + margin), float(p_value))


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment. A test that could not be made stays NaN and does not count."""
    tested = np.flatnonzero(~np.isnan(p_values))
    ascending = tested[np.argsort(p_values[tested])]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[ascending] = np.maximum.accumulate(p_values[ascending] * np.arange(len(tested), 0, -1)).clip(max=1)
    return adjusted
