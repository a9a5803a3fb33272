"""Preprocessing: from a table with gaps and text to a matrix of numbers, learned from the fitting rows alone.

It works on arrays because a ColumnTransformer would cost ten times as much as fitting the quicker learners.
"""

from typing import Literal

import numpy as np
import pandas as pd
from scipy import sparse

from stacklab.core.rows import Features, Rows
from stacklab.learners.categories import Categories, Codes, Indicators, TargetMeans
from stacklab.learners.scaling import Scaling, robust_scaling, standard_scaling

Preprocess = Literal["scaled", "one_hot", "ordinal", "target", "robust", "none"]

_GAP = "(missing)"
_FEWEST_GAPS_TO_MARK = 5
_MOST_INDICATORS_IF_ROBUST = 6


class Encoder:
    """Numeric columns come first, then any marks of their gaps, then what stands for the text columns."""

    def __init__(self, kind: Preprocess) -> None:
        self.kind = kind

    def fit_transform(self, rows: Rows) -> Features:
        if self.kind == "none":
            self.columns = [str(name) for name in getattr(rows.X, "columns", [])]
            return rows.X
        table = _as_table(rows.X)
        self.columns = [str(name) for name in table.columns]
        self.is_text = np.array([kind.kind not in "fiub" for kind in table.dtypes], dtype=bool)
        numbers, texts = self._numbers(table), self._texts(table)
        gaps = np.isnan(numbers)
        self.fill = _medians(numbers)
        self.marked = (gaps.sum(axis=0) >= _FEWEST_GAPS_TO_MARK) & (self.kind in ("target", "robust"))
        self.scaling = self._scaling(np.where(gaps, self.fill, numbers))
        self.categories = self._categories(texts)
        encoded = [coding.fit_transform(text, rows) for coding, text in zip(self.categories, texts, strict=True)]
        return self._joined(numbers, encoded)

    def transform(self, X: Features) -> Features:
        if self.kind == "none":
            return X
        table = _as_table(X)
        encoded = [coding.transform(text) for coding, text in zip(self.categories, self._texts(table), strict=True)]
        return self._joined(self._numbers(table), encoded)

    @property
    def names(self) -> list[str]:
        """The names of the matrix's columns."""
        if self.kind == "none":
            return self.columns
        columns = np.array(self.columns)
        numeric, textual = columns[~self.is_text], columns[self.is_text].tolist()
        names = numeric.tolist() + [f"{column}={_GAP}" for column in numeric[self.marked]]
        return names + [
            name for coding, text in zip(self.categories, textual, strict=True) for name in coding.names(text)
        ]

    @property
    def categorical(self) -> list[int]:
        """The positions of the columns that hold a code for each category."""
        return list(range(len(self.names) - self.is_text.sum(), len(self.names))) if self.kind == "ordinal" else []

    def _joined(self, numbers: np.ndarray, encoded: list[np.ndarray]) -> np.ndarray:
        gaps = np.isnan(numbers)
        scaled = self.scaling.apply(np.where(gaps, self.fill, numbers))
        return np.ascontiguousarray(np.hstack([scaled, gaps[:, self.marked], *encoded]), dtype=float)

    def _scaling(self, numbers: np.ndarray) -> Scaling:
        if self.kind == "robust":
            return robust_scaling(numbers)
        return standard_scaling(numbers) if self.kind == "scaled" else Scaling()

    def _categories(self, texts: list[np.ndarray]) -> list[Categories]:
        if self.kind == "robust":
            return [
                Indicators() if len(pd.unique(text)) <= _MOST_INDICATORS_IF_ROBUST else TargetMeans() for text in texts
            ]
        if self.kind == "target":
            return [TargetMeans() for _ in texts]
        return [Codes() if self.kind == "ordinal" else Indicators() for _ in texts]

    def _numbers(self, table: pd.DataFrame) -> np.ndarray:
        return (table.iloc[:, ~self.is_text] if self.is_text.any() else table).to_numpy(float, na_value=np.nan)

    def _texts(self, table: pd.DataFrame) -> list[np.ndarray]:
        columns = (table.iloc[:, position].astype("str") for position in np.flatnonzero(self.is_text))
        return [column.to_numpy(object, na_value=_GAP) for column in columns]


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
