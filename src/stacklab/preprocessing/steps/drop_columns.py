"""Hides some of the table's columns from a learner."""

from dataclasses import dataclass

import pandas as pd

from stacklab.core.rows import Features
from stacklab.preprocessing.encoding import as_table
from stacklab.preprocessing.step import Column, Step


@dataclass(frozen=True, eq=False)
class DropColumns(Step):
    names: list[str]

    def transform(self, X: Features) -> pd.DataFrame:
        table = as_table(X)
        return table.loc[:, ~table.columns.map(str).isin(self.names)]

    def describe(self, columns: list[Column]) -> list[Column]:
        return [column for column in columns if column.name not in self.names]
