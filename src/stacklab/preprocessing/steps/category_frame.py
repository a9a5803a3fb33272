"""Makes the DataFrame for libraries that take categories and gaps as they are."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Output, Step


@dataclass(frozen=True, eq=False)
class CategoryFrame(Step):
    """Columns of codes get pandas' type `category`, in which 0 stands for a new category.

    The columns are numbered, because the boosting libraries refuse many names.
    """

    positions: list[int] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)
    """The number of categories at each of those positions."""

    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        coded = {position: column.categories for position, column in enumerate(columns) if column.categories}
        fitted = CategoryFrame(list(coded), list(coded.values()))
        return fitted, fitted.transform(rows.X)

    def transform(self, X: np.ndarray) -> pd.DataFrame:
        frame = pd.DataFrame(X.astype(np.float32), copy=False)
        for position, count in zip(self.positions, self.counts, strict=True):
            frame[position] = pd.Categorical.from_codes(X[:, position].astype(int) + 1, np.arange(count + 1))
        return frame

    @property
    def output(self) -> Output:
        return Output.FRAME
