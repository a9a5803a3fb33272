"""Ways to turn one text column into numbers."""

import numpy as np
import pandas as pd

from stacklab.core.folds import units_of
from stacklab.core.rows import Rows
from stacklab.preprocessing.scaling import standard_scaling

MOST_INDICATORS = 100
"""Rarer categories share the all-zero row with those never seen."""
PARTS = 5
_PRIOR_ROWS = 3.0


class Codes:
    """A category's place in the alphabet, or -1 for one never seen."""

    def fit_transform(self, text: np.ndarray, rows: Rows) -> np.ndarray:
        self.categories = sorted(pd.unique(text))
        return self.transform(text)

    def transform(self, text: np.ndarray) -> np.ndarray:
        return _codes(text, self.categories)[:, None]

    def names(self, column: str) -> list[str]:
        return [column]


class Indicators:
    """A column of 0 and 1 for each of the commonest categories."""

    def fit_transform(self, text: np.ndarray, rows: Rows) -> np.ndarray:
        codes, categories = pd.factorize(text, sort=True)
        commonest = np.argsort(-np.bincount(codes), kind="stable")[:MOST_INDICATORS]
        self.categories = sorted(categories[commonest])
        return self.transform(text)

    def transform(self, text: np.ndarray) -> np.ndarray:
        return _codes(text, self.categories)[:, None] == np.arange(len(self.categories))

    def names(self, column: str) -> list[str]:
        return [f"{column}={category}" for category in self.categories]


class TargetMeans:
    """The category's mean of the standardized target, shrunk towards 0.

    The fitting rows get means that leave their own part of the rows out, or a model would read the target off them.
    """

    def fit_transform(self, text: np.ndarray, rows: Rows) -> np.ndarray:
        codes, categories = pd.factorize(text, sort=True)
        self.categories = list(categories)
        self.means, left_out = means_by_code(
            codes, standardized_targets(rows), rows.weight_or_ones, part_of_each_row(rows)
        )
        return left_out

    def transform(self, text: np.ndarray) -> np.ndarray:
        return self.means[_codes(text, self.categories)]

    def names(self, column: str) -> list[str]:
        return [f"{column} (mean {number})" for number in range(self.means.shape[1])]


def means_by_code(
    codes: np.ndarray, targets: np.ndarray, weight: np.ndarray, part: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The shrunk means, with a last row for a code never seen; and each row's mean without its own part."""
    weight, count = weight / weight.mean(), codes.max() + 1
    cell = part * count + codes
    counts, *sums = (
        np.bincount(cell, weight * column, PARTS * count).reshape(PARTS, count) for column in (1, *targets.T)
    )
    means = [np.r_[own.sum(axis=0) / (counts.sum(axis=0) + _PRIOR_ROWS), 0.0] for own in sums]
    others = counts.sum(axis=0) - counts + _PRIOR_ROWS
    return np.column_stack(means), np.column_stack([((own.sum(axis=0) - own) / others).ravel()[cell] for own in sums])


def part_of_each_row(rows: Rows) -> np.ndarray:
    """A group's rows are in one part, unless they are all the rows."""
    unit = units_of(rows)
    unit = unit if unit.any() else np.arange(len(rows))
    return np.random.default_rng(0).permutation(unit.max() + 1)[unit] % PARTS


def standardized_targets(rows: Rows) -> np.ndarray:
    targets = rows.task.leading_targets(rows.y)
    return (targets - np.average(targets, axis=0, weights=rows.weight)) / standard_scaling(targets).spread


def _codes(text: np.ndarray, categories: list[str]) -> np.ndarray:
    return pd.Index(categories, dtype=object).get_indexer(pd.Index(text, dtype=object))
