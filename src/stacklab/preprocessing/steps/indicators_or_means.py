"""Chooses indicators for a column of few categories, and mean targets for a column of many."""

import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.step import Column, Step
from stacklab.preprocessing.steps.indicators import Indicators
from stacklab.preprocessing.steps.target_means import TargetMeans

FEW_CATEGORIES = 6


class IndicatorsOrMeans(Step):
    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        step = Indicators() if len(pd.unique(rows.X)) <= FEW_CATEGORIES else TargetMeans()
        return step.fit(rows, columns)
