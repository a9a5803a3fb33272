"""Chooses indicators for a column of few categories, and codes for a column of many."""

import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Step
from stacklab.preprocessing.steps.codes import Codes
from stacklab.preprocessing.steps.indicators import Indicators

_FEW_CATEGORIES = 8


class IndicatorsOrCodes(Step):
    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        step = Indicators() if len(pd.unique(rows.X)) <= _FEW_CATEGORIES else Codes()
        return step.fit(rows, columns)
