"""An encoder is a list of steps, each of which gets the output of the one before."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from stacklab.core.rows import Features, Rows, row_blocks, take_features
from stacklab.preprocessing.step import Column, Output, Step


@dataclass(frozen=True, eq=False)
class Encoder(Step):
    """It is a step itself, so one encoder can be part of another."""

    steps: list[Step]

    def fit(self, rows: Rows, columns: list[Column] | None = None) -> tuple["Encoder", Features]:
        fitted: list[Step] = []
        X, columns = rows.X, columns or []
        for step in self.steps:
            if fitted:  # The last step is described only on request, since it may have 100,000 columns.
                rows, columns = rows.with_features(X), fitted[-1].describe(columns)
            step, X = step.fit(rows, columns)
            fitted.append(step)
        return Encoder(fitted), X

    def transform(self, X: Features) -> Features:
        for step in self.steps:
            X = step.transform(X)
        return X

    def transform_by_blocks(self, X: Features) -> Features:
        """The same as `transform`, in little more memory than a dense result takes."""
        if self.output is not Output.ARRAY or len(blocks := row_blocks(X.shape[0])) == 1:
            return self.transform(X)
        if not isinstance(first := self.transform(take_features(X, blocks[0])), np.ndarray):
            return self.transform(X)  # A user's step may change the form without saying so.
        matrix = np.empty((X.shape[0], *first.shape[1:]), first.dtype)
        for block in blocks:
            matrix[block] = first if block is blocks[0] else self.transform(take_features(X, block))
        return matrix

    def describe(self, columns: list[Column]) -> list[Column]:
        for step in self.steps:
            columns = step.describe(columns)
        return columns

    @property
    def output(self) -> Output | None:
        return next((step.output for step in reversed(self.steps) if step.output), None)

    @cached_property
    def names(self) -> list[str]:
        """The names of the columns that the estimator gets."""
        return [column.name for column in self.describe([])]

    @cached_property
    def categorical(self) -> list[int]:
        """The positions of the columns that hold the codes of categories."""
        return [position for position, column in enumerate(self.describe([])) if column.categories is not None]


def side_by_side(dense: np.ndarray, features: Features) -> Features:
    """The result is sparse if the features are."""
    if sparse.issparse(features):
        return sparse.hstack([sparse.csr_array(dense), features], "csr")
    return np.hstack([dense, features])


def as_table(X: Features) -> pd.DataFrame:
    """A sparse matrix is made dense."""
    if isinstance(X, pd.DataFrame):
        return X
    if np.ndim(X) != 2:
        raise ValueError(f"Expected a table, not an array of shape {np.shape(X)}. Reshape your data.")
    return pd.DataFrame(X.toarray() if sparse.issparse(X) else X).infer_objects()
