"""Ways to turn one text column into numbers."""

import numpy as np
import pandas as pd

from stacklab.core.folds import units_of
from stacklab.core.rows import Rows
from stacklab.learners.scaling import standard_scaling

MOST_INDICATORS = 100
"""Rarer categories share the all-zero row with those never seen."""
_PARTS = 5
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
        weight = np.ones(len(rows)) if rows.weight is None else rows.weight / rows.weight.mean()
        unit = units_of(rows)
        part = np.random.default_rng(0).permutation(unit.max() + 1)[unit] % _PARTS
        targets = _standardized_targets(rows, weight)
        sums, counts = np.zeros((_PARTS, len(categories), targets.shape[1])), np.zeros((_PARTS, len(categories), 1))
        np.add.at(sums, (part, codes), targets * weight[:, None])
        np.add.at(counts, (part, codes), weight[:, None])
        means = sums.sum(axis=0) / (counts.sum(axis=0) + _PRIOR_ROWS)
        self.means = np.vstack([means, np.zeros(targets.shape[1])])  # The last row is for a category never seen.
        return ((sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts + _PRIOR_ROWS))[part, codes]

    def transform(self, text: np.ndarray) -> np.ndarray:
        return self.means[_codes(text, self.categories)]

    def names(self, column: str) -> list[str]:
        return [f"{column} (mean {number})" for number in range(self.means.shape[1])]


Categories = Codes | Indicators | TargetMeans


def _codes(text: np.ndarray, categories: list[str]) -> np.ndarray:
    return pd.Index(categories, dtype=object).get_indexer(pd.Index(text, dtype=object))


def _standardized_targets(rows: Rows, weight: np.ndarray) -> np.ndarray:
    targets = rows.task.leading_targets(rows.y)
    centred = targets - np.average(targets, axis=0, weights=weight)
    return centred / standard_scaling(targets).spread
