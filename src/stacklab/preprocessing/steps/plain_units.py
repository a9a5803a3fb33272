"""Rescales only the columns of an extreme size or offset. Gaps stay gaps."""

import numpy as np

from stacklab.core.rows import Features, Rows
from stacklab.core.scales import plain_units, spread_of
from stacklab.preprocessing.step import Column, Step
from stacklab.preprocessing.steps.fill_gaps import medians_of
from stacklab.preprocessing.steps.scaling import Scaling


class PlainUnits(Step):
    def fit(self, rows: Rows, columns: list[Column]) -> tuple[Step, Features]:
        gaps = np.isnan(rows.X)
        filled = np.where(gaps, medians_of(rows.X), rows.X) if gaps.any() else rows.X
        centre, spread = plain_units(filled)
        fitted = Scaling(centre, np.where(spread_of(filled) > 0, spread, np.inf))
        return fitted, fitted.transform(rows.X)
