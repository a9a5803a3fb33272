"""Preprocessing for a linear model on very many sparse columns."""

import numpy as np
from scipy import sparse

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.categories import Codes
from stacklab.preprocessing.encoding import Encoder, as_table
from stacklab.preprocessing.scaling import robust_scaling
from stacklab.preprocessing.words import Terms

_KNOTS = 12


class WideEncoder(Encoder):
    """Each number, its gaps and a linear spline of it; an indicator of every category; and the terms of free text."""

    def fit_transform(self, rows: Rows) -> Features:
        numbers, texts = self._learn_columns(as_table(rows.X))
        self.scaling = robust_scaling(self._filled(numbers))
        scaled, shares = self.scaling.apply(self._filled(numbers)), np.linspace(0, 1, _KNOTS)
        self.knots = [np.unique(np.quantile(column, shares, method="nearest").round(9)) for column in scaled.T]
        self.categories = [Terms() if name in self.free_text else Codes() for name in self._text_names]
        pairs = zip(self.categories, texts, strict=True)
        return self._joined(numbers, [coding.fit_transform(text, rows) for coding, text in pairs])

    @property
    def names(self) -> list[str]:
        numeric = np.array(self.columns)[~self.is_text].tolist()
        names = numeric + [f"{name} (missing)" for name in numeric]
        names += [
            f"{name} (knot {n})" for name, knots in zip(numeric, self.knots, strict=True) for n in range(len(knots))
        ]
        for name, coding in zip(self._text_names, self.categories, strict=True):
            names += (
                [f"{name}={each}" for each in coding.categories] if isinstance(coding, Codes) else coding.names(name)
            )
        return names

    def _joined(self, numbers: np.ndarray, encoded: list[Features]) -> Features:
        scaled = self.scaling.apply(self._filled(numbers))
        splines = [_hats(column, knots) for column, knots in zip(scaled.T, self.knots, strict=True)]
        texts = [
            _one_in_each_row(block[:, 0], block[:, 0] >= 0, len(coding.categories))
            if isinstance(coding, Codes)
            else block
            for coding, block in zip(self.categories, encoded, strict=True)
        ]
        return sparse.hstack([sparse.csr_array(np.hstack([scaled, np.isnan(numbers)])), *splines, *texts], "csr", float)


def _hats(values: np.ndarray, knots: np.ndarray) -> sparse.csr_array:
    """Each value shared out between the knots on either side of it."""
    place = np.interp(values, knots, np.arange(len(knots)))
    below, count = np.floor(place), len(knots)
    return _one_in_each_row(below, 1 - (place - below), count) + _one_in_each_row(np.ceil(place), place - below, count)


def _one_in_each_row(columns: np.ndarray, values: np.ndarray, width: int) -> sparse.csr_array:
    starts = np.arange(len(columns) + 1, dtype=np.int32)
    return sparse.csr_array((values.astype(float), columns.clip(0).astype(np.int32), starts), (len(columns), width))
