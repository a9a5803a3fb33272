"""Predicts the size of a stack's error in each row. That sets the width of the row's conformal interval."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from stacklab.core.folds import inner_folds, units_of
from stacklab.core.rows import Rows

_FEWEST_ROWS = 100
"""With fewer, a predicted spread is mostly noise."""
_FOLDS = 5
_MOST_COLUMNS = 30
_MOST_CATEGORIES = 100
_MOST_ROWS_OF_A_TREE = 5000
_FLOOR = 0.02
"""The share of the mean error that is added to every spread, so that no ratio has a divisor near 0."""


@dataclass(frozen=True, eq=False)
class Spread:
    """A forest that predicts the size of a row's residual from its features and its prediction."""

    columns: list[str]
    ranks: dict[str, list[str]]
    """For each text column, its common categories from the one with the smallest errors up."""
    forest: RandomForestRegressor
    unit: float
    """The mean size of a residual. The forest works in multiples of it."""

    def predict(self, X: pd.DataFrame, predictions: np.ndarray) -> np.ndarray:
        return self.unit * (self.forest.predict(_inputs(X[self.columns], self.ranks, predictions)) + _FLOOR)


@dataclass(frozen=True, eq=False)
class Conformal:
    """An interval's half width is a weighted quantile of `ratios`, times the row's spread."""

    ratios: np.ndarray
    """Each cross-validated residual, divided by a spread that was predicted without its row."""
    weights: np.ndarray | None = None
    spread: Spread | None = None
    """None stands for 1 in every row."""

    def spreads(self, X: pd.DataFrame, predictions: np.ndarray) -> np.ndarray:
        return np.ones(len(X)) if self.spread is None or not len(X) else self.spread.predict(X, predictions)


def fit_conformal(rows: Rows, predictions: np.ndarray, seed: int) -> Conformal:
    """`predictions` are cross-validated, and NaN for rows that have none. The rows' features are a DataFrame."""
    counted = np.flatnonzero(np.isfinite(predictions) & (rows.weight_or_ones > 0))
    rows, predictions = replace(rows, time=None).take(counted), predictions[counted]
    sizes = np.abs(rows.y - predictions)
    if len(rows) < _FEWEST_ROWS or not units_of(rows).any() or not sizes.any():
        return Conformal(sizes, rows.weight)
    spreads, constant = np.empty((2, len(rows)))
    for fit, held in inner_folds(rows, _FOLDS, seed):
        spread = _fit_spread(rows.take(fit), predictions[fit], seed)
        spreads[held], constant[held] = spread.predict(rows.X.take(held), predictions[held]), spread.unit
    if _misfit(rows, sizes, spreads) >= _misfit(rows, sizes, constant):  # Every row is as hard as any other.
        return Conformal(sizes, rows.weight)
    return Conformal(sizes / spreads, rows.weight, _fit_spread(rows, predictions, seed))


def _fit_spread(rows: Rows, predictions: np.ndarray, seed: int) -> Spread:
    sizes = np.abs(rows.y - predictions)
    unit = float(rows.mean(sizes)) or 1.0
    texts = rows.X.select_dtypes(exclude="number")
    ranks = {str(name): _ranked_categories(cells, sizes) for name, cells in texts.items()}
    columns = _telling_columns(rows.X, ranks, sizes)
    drawn = min(len(rows), _MOST_ROWS_OF_A_TREE)
    forest = RandomForestRegressor(
        40,
        min_samples_leaf=max(10, int(drawn**0.5 / 2)),
        max_features=0.7,
        max_samples=drawn,
        random_state=seed % 2**32,
    )
    ranks = {name: ranks[name] for name in columns if name in ranks}
    forest.fit(_inputs(rows.X[columns], ranks, predictions), sizes / unit, sample_weight=rows.weight)
    return Spread(columns, ranks, forest, unit)


def _ranked_categories(cells: pd.Series, sizes: np.ndarray) -> list[str]:
    """A rare category would be ranked by its own few errors, so it counts as a gap."""
    by_category = pd.Series(sizes).groupby(cells.to_numpy(object)).agg(["mean", "size"])
    common = by_category[by_category["size"] >= 10].nlargest(_MOST_CATEGORIES, "size")
    return list(common.sort_values("mean", kind="stable").index)


def _telling_columns(X: pd.DataFrame, ranks: dict[str, list[str]], sizes: np.ndarray) -> list[str]:
    """For a wide table, the columns whose ranks, or distances from the median, correlate most with the errors."""
    if X.shape[1] <= _MOST_COLUMNS:
        return list(X.columns)
    places = np.nan_to_num(pd.DataFrame(_as_numbers(X, ranks)).rank(pct=True).to_numpy(), nan=0.5) - 0.5
    errors = pd.Series(sizes).rank(pct=True).to_numpy()
    links = [abs((errors - errors.mean()) @ each) / (each.std(axis=0) + 1e-9) for each in (places, abs(places))]
    return list(X.columns[np.sort(np.argsort(-np.maximum(*links), kind="stable")[:_MOST_COLUMNS])])


def _as_numbers(X: pd.DataFrame, ranks: dict[str, list[str]]) -> np.ndarray:
    places = {name: X[name].map({each: n for n, each in enumerate(ranked)}) for name, ranked in ranks.items()}
    return X.assign(**places).to_numpy(float, na_value=np.nan)


def _inputs(X: pd.DataFrame, ranks: dict[str, list[str]], predictions: np.ndarray) -> np.ndarray:
    largest = np.finfo(np.float32).max  # The forest computes in single precision.
    return np.clip(np.column_stack([predictions, _as_numbers(X, ranks)]), -largest, largest)


def _misfit(rows: Rows, sizes: np.ndarray, spreads: np.ndarray) -> float:
    """The negative log-likelihood of residuals that follow Laplace's law, at the best common factor of the spreads."""
    return float(rows.mean(np.log(spreads)) + np.log(rows.mean(sizes / spreads)))
