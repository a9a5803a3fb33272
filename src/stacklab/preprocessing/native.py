"""Preprocessing for libraries that take categories and gaps as they are."""

import numpy as np
import pandas as pd

from stacklab.core.rows import Features, Rows
from stacklab.preprocessing.categories import Codes
from stacklab.preprocessing.crossing import Crossing
from stacklab.preprocessing.encoding import Encoder, as_table


class NativeEncoder(Encoder):
    """A DataFrame whose columns are numbered, since boosting libraries refuse many names, and keep their positions.

    Categories have pandas' type `category`, over codes. One never seen has the code 0. `crossed` adds `Crossing`.
    """

    crossing: Crossing | None = None

    def fit_transform(self, rows: Rows) -> Features:
        self.in_place = True
        matrix = super().fit_transform(rows)
        if self.kind != "crossed":
            return self._frame(matrix)
        self.crossing = Crossing()
        return self._frame(np.hstack([matrix, self.crossing.fit_transform(matrix[:, self._own], rows)]))

    def transform(self, X: Features) -> Features:
        matrix = super().transform(as_table(X))
        crossed = [] if self.crossing is None else [self.crossing.transform(matrix[:, self._own])]
        return self._frame(np.hstack([matrix, *crossed]))

    @property
    def names(self) -> list[str]:
        names = super().names
        return names if self.crossing is None else names + self.crossing.names([names[n] for n in self._own])

    @property
    def _own(self) -> list[int]:
        """The positions of the table's own columns, as against those made of free text."""
        own = set(self.columns)
        return [position for position, name in enumerate(super().names) if name in own]

    def _filled(self, numbers: np.ndarray) -> np.ndarray:
        return numbers

    def _frame(self, matrix: np.ndarray) -> pd.DataFrame:
        frame, names = pd.DataFrame(matrix.astype(np.float32)), super().names
        for name, coding in zip(np.array(self.columns)[self.is_text], self.categories, strict=True):
            if isinstance(coding, Codes):
                codes = matrix[:, names.index(name)].astype(int) + 1
                frame[names.index(name)] = pd.Categorical.from_codes(codes, np.arange(len(coding.categories) + 1))
        return frame
