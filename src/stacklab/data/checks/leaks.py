"""Finds the features that give the target away: its copies, and those that nearly determine it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

_ROWS_TO_JUDGE_BY = 20
_ROWS_TO_JUDGE_A_FIT_BY = 50
_FEWEST_STEPS_OF_A_CURVE = 10
_UNEXPLAINED_OF_CLASSES, _UNEXPLAINED_OF_NUMBERS = 0.1, 0.002
"""Below these shares of the target's variance, one column is suspect. One label wrong in fifty leaves 0.08."""
_USUAL_CURVES: list[Callable[[np.ndarray], np.ndarray]] = [np.positive, np.log, np.log1p, np.sqrt, np.reciprocal]
_ERROR_OF_A_CURVE = 1e-4
"""As a share of the distance between neighbouring values."""
_LARGEST_ROUNDING = 0.7
_SPREAD_OF_ROUNDING = (0.22, 0.36)
"""In steps of the last digit. Rounding errors are uniform, so their standard deviation is near 0.29."""


def copies_target(cells: pd.Series, y: np.ndarray, has_classes: bool) -> bool:
    """Whether the column is the target under other labels, in another unit or on another scale."""
    present = cells.notna().to_numpy()
    values, y = cells.to_numpy()[present], y[present]
    (codes, distinct), (targets, distinct_targets) = pd.factorize(values), pd.factorize(y)
    if len(distinct) < 2 or len(distinct_targets) < 2 or len(y) < _ROWS_TO_JUDGE_BY:
        return False
    # Both are numbered in the order of first appearance.
    is_relabelled = np.array_equal(codes, targets) and 2 * len(distinct) <= len(y)
    if has_classes or values.dtype == object:
        return is_relabelled
    # Where a record has several rows, any two of its measurements go together. So order has to be kept as well.
    if not _keeps_order(values, y) and not _keeps_order(-values, y):
        return False
    if is_relabelled or min(len(distinct), len(distinct_targets)) < _FEWEST_STEPS_OF_A_CURVE:
        return is_relabelled
    # Two running totals keep each other's order too, so the one also has to be a formula of the other.
    return _is_smooth(values, y) or _is_rounded_curve(values, y) or _is_rounded_curve(y, values)


def _keeps_order(values: np.ndarray, y: np.ndarray) -> bool:
    return bool((np.diff(values[np.lexsort((values, y))]) >= 0).all())


def _is_smooth(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether a curve through every second row also fits the rows in between, as it would if a formula linked them."""
    from scipy.interpolate import CubicSpline  # Slow to import, and few tables get this far.

    levels, first = np.unique(y, return_index=True)
    on_curve = values[first]
    if len(levels) != len(np.unique(values)):
        return False
    between = slice(1, -1, 2)
    errors = CubicSpline(levels[::2], on_curve[::2])(levels[between]) - on_curve[between]
    return bool(np.median(np.abs(errors) / np.abs(np.diff(on_curve[::2]))) < _ERROR_OF_A_CURVE)


def _is_rounded_curve(result: np.ndarray, source: np.ndarray) -> bool:
    """Whether `result` is a usual function of `source`, but for the rounding of its last digit."""
    step = _last_digit(result)
    for curve in _USUAL_CURVES:
        with np.errstate(all="ignore"):
            bent = curve(source)
        if np.isfinite(bent).all() and np.ptp(bent):
            errors = (result - np.polynomial.Polynomial.fit(bent, result, 1)(bent)) / step
            # Honest levels with a little noise stay well inside their steps. Rounding fills them.
            fills_steps = _SPREAD_OF_ROUNDING[0] < errors.std() < _SPREAD_OF_ROUNDING[1]
            if np.abs(errors).max() < _LARGEST_ROUNDING and (fills_steps or errors.std() < _ERROR_OF_A_CURVE):
                return True
    return False


def _last_digit(values: np.ndarray) -> float:
    """The largest power of ten of which all values are multiples."""
    steps = 10.0 ** np.arange(6, -13, -1)
    return next((step for step in steps if np.allclose(np.round(values / step) * step, values, 1e-14, 0)), steps[-1])


def gaps_nearly_determine(cells: pd.Series, y: np.ndarray) -> bool:
    """Whether the gaps, or the filled cells, mark the rows with one value of the target."""
    gaps = cells.isna().to_numpy()
    if len(y) < _ROWS_TO_JUDGE_BY or (rarer := min(gaps.sum(), (~gaps).sum())) < 5:
        return False
    marked = (y == pd.Series(y[side]).mode()[0] for side in (gaps, ~gaps))
    wrong = min(np.count_nonzero(rows != side) for rows, side in zip(marked, (gaps, ~gaps), strict=True))
    return bool(wrong < _UNEXPLAINED_OF_CLASSES * rarer)


def values_nearly_determine(cells: pd.Series, y: np.ndarray, has_classes: bool) -> bool:
    """Whether rows that are neighbours by this column have nearly the same target. That needs no model."""
    present = cells.notna().to_numpy()
    values, y = cells.to_numpy()[present], y[present]
    if len(y) < _ROWS_TO_JUDGE_A_FIT_BY or present.mean() <= 0.5:
        return False
    is_text = values.dtype == object
    keys = pd.factorize(values)[0] if is_text else values
    order = np.argsort(keys, kind="stable")
    pairs = np.diff(keys[order]) == 0 if is_text else np.ones(len(y) - 1, dtype=bool)
    if pairs.mean() < 0.75:  # Or rows that are mere duplicates would make up the pairs.
        return False
    if has_classes:
        shares = np.bincount(y) / len(y)
        # The one change of class at each border between two is no error.
        changes = np.count_nonzero(np.diff(y[order])[pairs]) - (0 if is_text else np.count_nonzero(shares) - 1)
        is_varied = len(y) * (1 - shares.max()) >= 10
        return bool(is_varied and changes < _UNEXPLAINED_OF_CLASSES * (1 - shares @ shares) * pairs.sum())
    y = _tamed(y)
    allowed = _UNEXPLAINED_OF_NUMBERS * y.var()
    if np.mean(np.diff(y[order])[pairs] ** 2) / 2 < allowed:
        return True
    # With few rows, neighbours lie too far apart to show even a straight line.
    line = np.zeros(1) if is_text else _tamed(values)
    return bool(allowed > 0 and line.any() and 1 - np.corrcoef(line, y)[0, 1] ** 2 < _UNEXPLAINED_OF_NUMBERS)


def _tamed(values: np.ndarray) -> np.ndarray:
    """The values scaled from 0 to 1, without the outliers that would carry all the variance."""
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    return (np.clip(values, low, high) - low) / ((high - low) or 1)
