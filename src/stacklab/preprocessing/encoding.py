"""Preprocessing: from a table with gaps and text to what an estimator takes, learned from the fitting rows alone.

It works on arrays because a ColumnTransformer would cost ten times as much as fitting the quicker learners.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.categories import Codes, Indicators, TargetMeans
from stacklab.preprocessing.scaling import Scaling, plain_scaling, robust_scaling, standard_scaling
from stacklab.preprocessing.words import TextScores

Preprocess = Literal["scaled", "one_hot", "ordinal", "target", "robust", "native", "crossed", "sparse", "none"]

_CODED = ("ordinal", "native", "crossed")
_GAP = "(missing)"
_FEWEST_GAPS_TO_MARK = 5
_MOST_INDICATORS_IF_ROBUST = 6
_PARTS_OF_A_DATE = ("month", "day", "weekday", "hour")


class Encoder:
    """Numeric columns come first, then any marks of their gaps, then what stands for the text columns.

    With `in_place`, each of the table's columns keeps its position, and whatever else is made of it follows them all.
    """

    order: np.ndarray | None = None
    free_text: Sequence[str] = ()
    as_categories: Sequence[str | int] = ()
    """The names or positions of columns whose numbers are categories."""

    def __init__(
        self,
        kind: Preprocess,
        *,
        unit_free: bool = False,
        in_place: bool = False,
        free_text: Sequence[str] = (),
        text_terms: int = 0,
        as_categories: Sequence[str | int] = (),
    ) -> None:
        self.kind, self.unit_free, self.in_place = kind, unit_free, in_place
        self.free_text, self.text_terms = list(free_text), text_terms
        self.as_categories = list(as_categories)

    def fit_transform(self, rows: Rows) -> Features:
        if self.kind == "none":
            self.columns = [str(name) for name in getattr(rows.X, "columns", [])]
            return rows.X
        numbers, texts = self._learn_columns(as_table(rows.X))
        self.marked = (np.isnan(numbers).sum(axis=0) >= _FEWEST_GAPS_TO_MARK) & (self.kind in ("target", "robust"))
        self.scaling = self._scaling(np.where(np.isnan(numbers), self.fill, numbers))
        self.categories = [self._coding(name, text) for name, text in zip(self._text_names, texts, strict=True)]
        encoded = [coding.fit_transform(text, rows) for coding, text in zip(self.categories, texts, strict=True)]
        if self.in_place:
            self.order = self._order_of_the_table([block.shape[1] for block in encoded])
        return self._joined(numbers, encoded)

    def transform(self, X: Features) -> Features:
        if self.kind == "none":
            return X
        table = as_table(X)
        encoded = [coding.transform(text) for coding, text in zip(self.categories, self._texts(table), strict=True)]
        return self._joined(self._numbers(table), encoded)

    @property
    def names(self) -> list[str]:
        """Of the columns that the estimator gets."""
        if self.kind == "none":
            return self.columns
        numeric = np.array(self.columns)[~self.is_text]
        names = numeric.tolist() + [f"{column}={_GAP}" for column in numeric[self.marked]]
        names += [
            name for coding, text in zip(self.categories, self._text_names, strict=True) for name in coding.names(text)
        ]
        return names if self.order is None else [names[position] for position in self.order]

    @property
    def categorical(self) -> list[int]:
        """The positions of the columns that hold a code for each category."""
        coded = {name for name in self._text_names if name not in self.free_text} if self.kind in _CODED else set()
        return [position for position, name in enumerate(self.names) if name in coded]

    @property
    def _text_names(self) -> list[str]:
        return np.array(self.columns)[self.is_text].tolist()

    def _learn_columns(self, table: pd.DataFrame) -> tuple[np.ndarray, list[np.ndarray]]:
        self.columns = [str(name) for name in table.columns]
        self.is_text = np.array([kind.kind not in "fiub" for kind in table.dtypes], dtype=bool)
        self.is_text |= self._is_named_as_category()
        numbers = self._numbers(table)
        self.fill = _medians(numbers)
        return numbers, self._texts(table)

    def _is_named_as_category(self) -> np.ndarray:
        by_position = dict(enumerate(self._leading_columns() if self.as_categories else []))
        named = {by_position.get(each) if isinstance(each, int) else each for each in self.as_categories}
        return np.array([name in named for name in self.columns], dtype=bool)

    def _leading_columns(self) -> list[str]:
        """Those that keep the table's positions, which the parts of dates do not have."""
        made_of_dates = {f"{name}.{part}" for name in self.columns for part in _PARTS_OF_A_DATE}
        return [name for name in self.columns if name not in made_of_dates]

    def _filled(self, numbers: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(numbers), self.fill, numbers)

    def _joined(self, numbers: np.ndarray, encoded: list[Features]) -> Features:
        matrix = np.hstack([self.scaling.apply(self._filled(numbers)), np.isnan(numbers[:, self.marked]), *encoded])
        return np.ascontiguousarray(matrix if self.order is None else matrix[:, self.order], dtype=float)

    def _order_of_the_table(self, widths: list[int]) -> np.ndarray:
        numeric = np.count_nonzero(~self.is_text)
        starts = numeric + self.marked.sum() + np.cumsum([0, *widths])
        first = np.empty(len(self.columns), dtype=int)
        first[~self.is_text], first[self.is_text] = np.arange(numeric), starts[:-1]
        own = set(self._leading_columns())
        leading = first[[name in own for name in self.columns]]
        return np.r_[leading, np.setdiff1d(np.arange(starts[-1]), leading)]

    def _scaling(self, numbers: np.ndarray) -> Scaling:
        if self.kind in ("robust", "scaled"):
            return robust_scaling(numbers) if self.kind == "robust" else standard_scaling(numbers)
        return plain_scaling(numbers) if self.unit_free else Scaling()

    def _coding(self, name: str, text: np.ndarray) -> Any:
        if name in self.free_text:
            return TextScores(self.text_terms)
        if self.kind == "target" or (self.kind == "robust" and len(pd.unique(text)) > _MOST_INDICATORS_IF_ROBUST):
            return TargetMeans()
        return Codes() if self.kind in _CODED else Indicators()

    def _numbers(self, table: pd.DataFrame) -> np.ndarray:
        return (table.iloc[:, ~self.is_text] if self.is_text.any() else table).to_numpy(float, na_value=np.nan)

    def _texts(self, table: pd.DataFrame) -> list[np.ndarray]:
        columns = [table.iloc[:, position] for position in np.flatnonzero(self.is_text)]
        if self.as_categories:  # So that 3 and 3.0 are one category.
            columns = [column.astype(float) if column.dtype.kind in "iub" else column for column in columns]
        return [column.astype("str").to_numpy(object, na_value=_GAP) for column in columns]


class KernelColumns(Encoder):
    """For a precomputed kernel: its columns of the fitting rows, which are known by their index."""

    def fit_transform(self, rows: Rows) -> Features:
        self.columns, self.order = [], rows.X.index.to_numpy()
        return self.transform(rows.X)

    def transform(self, X: Features) -> Features:
        return X[:, self.order] if sparse.issparse(X) else np.asarray(X)[:, self.order]


class SparseColumns(Encoder):
    """For a sparse matrix that stays sparse. `scaled` divides by the spread, and leaves the centre to an intercept."""

    def fit_transform(self, rows: Rows) -> Features:
        self.columns = [str(position) for position in range(rows.X.shape[1])]
        spread = StandardScaler(with_mean=False).fit(rows.X).scale_ if self.kind == "scaled" else 1.0
        self.scaling = Scaling(0.0, spread * np.ones(len(self.columns)))
        return self.transform(rows.X)

    def transform(self, X: Features) -> Features:
        scaled = sparse.csr_array(X) @ sparse.diags_array(1 / self.scaling.spread)
        np.nan_to_num(scaled.data, copy=False)
        return scaled

    @property
    def names(self) -> list[str]:
        return self.columns


def side_by_side(dense: np.ndarray, features: Features) -> Features:
    """Sparse if the features are."""
    return (
        sparse.hstack([sparse.csr_array(dense), features], "csr")
        if sparse.issparse(features)
        else np.hstack([dense, features])
    )


def as_table(X: Features) -> pd.DataFrame:
    """A sparse matrix is made dense."""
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
