"""Finds the features that give the target away: its copies, and those that nearly determine it.

A column is an array of floats or of strings, with NaN for a gap. On a wide table, pandas would be far too slow.
"""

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


def copies_target(values: np.ndarray, y: np.ndarray, has_classes: bool) -> bool:
    """Whether the column is the target under other labels, in another unit or on another scale."""
    values, y = _present(values, y)
    by_labels = has_classes or values.dtype == object
    # Where a record has several rows, any two of its measurements go together. So order has to be kept as well.
    if len(y) < _ROWS_TO_JUDGE_BY or not (by_labels or _keeps_order(values, y) or _keeps_order(-values, y)):
        return False
    (codes, distinct), (targets, distinct_targets) = pd.factorize(values), pd.factorize(y)
    if len(distinct) < 2 or len(distinct_targets) < 2:
        return False
    # Both are numbered in the order of first appearance.
    is_relabelled = np.array_equal(codes, targets) and 2 * len(distinct) <= len(y)
    if by_labels or is_relabelled or min(len(distinct), len(distinct_targets)) < _FEWEST_STEPS_OF_A_CURVE:
        return is_relabelled
    # Two running totals keep each other's order too, so the one also has to be a formula of the other.
    return _is_smooth(values, y) or _is_rounded_curve(values, y) or _is_rounded_curve(y, values)


def _present(values: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    present = values == values
    return values[present], y[present]


def _keeps_order(values: np.ndarray, y: np.ndarray) -> bool:
    if values[y == y.max()].max() < values.max():  # This rules out most columns without any sorting.
        return False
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


def gaps_nearly_determine(values: np.ndarray, y: np.ndarray) -> bool:
    """Whether the gaps, or the filled cells, mark the rows with one value of the target."""
    gaps = values != values
    if len(y) < _ROWS_TO_JUDGE_BY or (rarer := min(gaps.sum(), (~gaps).sum())) < 5:
        return False
    marked = (y == pd.Series(y[side]).mode()[0] for side in (gaps, ~gaps))
    wrong = min(np.count_nonzero(rows != side) for rows, side in zip(marked, (gaps, ~gaps), strict=True))
    return bool(wrong < _UNEXPLAINED_OF_CLASSES * rarer)


def values_nearly_determine(values: np.ndarray, y: np.ndarray, has_classes: bool) -> bool:
    """Whether rows that are neighbours by this column have nearly the same target. That needs no model."""
    rows, (values, y) = len(y), _present(values, y)
    if len(y) < _ROWS_TO_JUDGE_A_FIT_BY or 2 * len(y) <= rows:
        return False
    is_text = values.dtype == object
    keys = pd.factorize(values)[0] if is_text else values
    order = np.argsort(keys, kind="stable")
    pairs = np.diff(keys[order]) == 0 if is_text else np.ones(len(y) - 1, dtype=bool)
    if np.count_nonzero(pairs) < 0.75 * len(pairs):  # Or rows that are mere duplicates would make up the pairs.
        return False
    if has_classes:
        shares = np.bincount(y) / len(y)
        # The one change of class at each border between two is no error.
        changes = np.count_nonzero(np.diff(y[order])[pairs]) - (0 if is_text else np.count_nonzero(shares) - 1)
        is_varied = len(y) * (1 - shares.max()) >= 10
        return bool(is_varied and changes < _UNEXPLAINED_OF_CLASSES * (1 - shares @ shares) * pairs.sum())
    y = _tamed(y)
    steps = np.diff(y[order])[pairs]
    if steps @ steps / len(steps) / 2 < _UNEXPLAINED_OF_NUMBERS * (y @ y) / len(y):
        return True
    # With few rows, neighbours lie too far apart to show even a straight line.
    line = np.zeros(len(y)) if is_text else _tamed(values)
    return bool((line @ y) ** 2 > (1 - _UNEXPLAINED_OF_NUMBERS) * (line @ line) * (y @ y))


def _tamed(values: np.ndarray) -> np.ndarray:
    """The values with a range of 1 and a mean of 0, without the outliers that would carry all the variance."""
    ordered = np.sort(values)
    low, high = (ordered[round(share * (len(values) - 1))] for share in (0.02, 0.98))
    scaled = (np.minimum(np.maximum(values, low), high) - low) / ((high - low) or 1)
    return scaled - scaled.sum() / len(scaled)
