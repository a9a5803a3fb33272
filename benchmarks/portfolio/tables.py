"""What the candidates predicted on one table, and what any choice of them would have scored."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.portfolio.collecting import CANDIDATES, FOLDS, experiment_on, file_of
from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.scheduling.portfolio import allowance
from stacklab.stacking.meta_learners.base import Matrix, MetaLearner

_MOST_ROWS = 12_000


@dataclass(eq=False)
class Table:
    """Predictions have the shape (rows, candidates, width)."""

    size: int
    held: Rows
    oof: np.ndarray
    test_rows: Rows
    test: np.ndarray
    costs: np.ndarray
    """Each candidate's seconds on all folds, as a share of the allowance for this table."""
    metric: Metric
    meta: MetaLearner

    @classmethod
    def read(cls, folder: Path, name: str) -> "Table":
        experiment, split = experiment_on(folder, name)
        saved = [dict(np.load(file_of(folder, name, candidate))) for candidate in CANDIDATES]
        oof, test = (np.stack([each[side] for each in saved], axis=1) for side in ("oof", "test"))
        test_rows = experiment.splits[0].test_rows.with_features(None)
        some = np.random.default_rng(0).permutation(len(test_rows))[:_MOST_ROWS]
        costs = np.array([each["seconds"] for each in saved]) * FOLDS / allowance(len(split.rows))
        held, meta = split.rows.take(saved[0]["predicted"]), next(iter(experiment.metas.values()))
        return cls(len(split.rows), held, oof, test_rows.take(some), test[some], costs, experiment.metric, meta)

    def excess(self, order: list[str], allowances: float) -> float:
        """The logarithm of the test loss of what this time buys, over that of all the candidates."""
        return float(np.log(self._loss(self._bought(order, allowances)) / self._loss_of_all))

    def _bought(self, order: list[str], allowances: float) -> list[str]:
        """As a run takes them, but by their measured times."""
        members: list[str] = []
        for name in order:
            if (cost := self.costs[CANDIDATES.index(name)]) <= allowances or not members:
                members.append(name)
                allowances -= cost
        return members

    def _loss(self, members: list[str]) -> float:
        at = [CANDIDATES.index(name) for name in members]
        blend = self.meta.fit(Matrix(self.oof[:, at], self.held, members, members, [], self.metric, 0))
        return float(self.metric.loss(self.test_rows, blend.predict(self.test[:, at], np.empty(0))))

    @cached_property
    def _loss_of_all(self) -> float:
        return self._loss(CANDIDATES)
