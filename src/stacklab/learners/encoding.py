"""Preprocessing: from a table with gaps and text to a matrix of numbers, learned from the fitting rows alone.

It works on arrays because a ColumnTransformer would cost ten times as much as fitting the quicker learners.
"""

from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from stacklab.rows import Features, Rows

Preprocess = Literal["scaled", "one_hot", "ordinal", "none"]

MOST_INDICATORS = 100
"""Per text column. Rarer categories share the all-zero row with those never seen."""
_GAP = "(missing)"


class Encoder:
    """Numeric columns come first, then the text columns' codes or indicators."""

    def __init__(self, kind: Preprocess) -> None:
        self.kind = kind

    def fit_transform(self, rows: Rows) -> Features:
        if self.kind == "none":
            return rows.X
        table = _as_table(rows.X)
        self.columns = [str(name) for name in table.columns]
        self.is_text = np.array([kind.kind not in "fiub" for kind in table.dtypes], dtype=bool)
        numbers = self._numbers(table)
        self.fill = _medians(numbers)
        filled = np.where(np.isnan(numbers), self.fill, numbers)
        self.centre, self.scale = _centre_and_scale(filled) if self.kind == "scaled" else (0.0, 1.0)
        self.categories = [self._categories_of(column) for column in self._texts(table)]
        return self.transform(table)

    def transform(self, X: Features) -> Features:
        if self.kind == "none":
            return X
        table = _as_table(X)
        numbers = self._numbers(table)
        blocks = [(np.where(np.isnan(numbers), self.fill, numbers) - self.centre) / self.scale]
        for column, categories in zip(self._texts(table), self.categories, strict=True):
            codes = pd.Index(categories).get_indexer(column)[:, None]
            blocks.append(codes if self.kind == "ordinal" else codes == np.arange(len(categories)))
        return np.ascontiguousarray(np.hstack(blocks), dtype=float)

    @property
    def names(self) -> list[str]:
        """The names of the matrix's columns."""
        columns = np.array(self.columns)
        names = columns[~self.is_text].tolist()
        for column, categories in zip(columns[self.is_text], self.categories, strict=True):
            names += [str(column)] if self.kind == "ordinal" else [f"{column}={category}" for category in categories]
        return names

    def _numbers(self, table: pd.DataFrame) -> np.ndarray:
        return (table.iloc[:, ~self.is_text] if self.is_text.any() else table).to_numpy(float, na_value=np.nan)

    def _texts(self, table: pd.DataFrame) -> list[pd.Series]:
        return [table.iloc[:, position].astype("str").fillna(_GAP) for position in np.flatnonzero(self.is_text)]

    def _categories_of(self, column: pd.Series) -> list[str]:
        counts = column.value_counts().sort_index()
        return sorted((counts if self.kind == "ordinal" else counts.nlargest(MOST_INDICATORS)).index)


def _as_table(X: Features) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        return X
    if np.ndim(X) != 2:
        raise ValueError(f"Expected a table, not an array of shape {np.shape(X)}. Reshape your data.")
    return pd.DataFrame(X.toarray() if sparse.issparse(X) else X).infer_objects()


def _medians(numbers: np.ndarray) -> np.ndarray:
    medians = np.median(numbers, axis=0)
    for position in np.flatnonzero(np.isnan(medians)):
        present = numbers[~np.isnan(numbers[:, position]), position]
        medians[position] = np.median(present) if len(present) else 0.0
    return medians


def _centre_and_scale(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return numbers.mean(axis=0), np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), 1.0)
