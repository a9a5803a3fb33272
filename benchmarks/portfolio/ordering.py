"""Orders the candidates greedily, by how much each lowers the stack's test loss for its time."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from benchmarks.portfolio.collecting import CANDIDATES, FOLDS, experiment_on, file_of
from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.scheduling.portfolio import Order, allowance, order_for
from stacklab.stacking.meta_learners.base import Matrix, MetaLearner

SIZES = (200, 1500, 8000, 40_000)
"""The training rows for which an order is learned."""
_NEAR = 1.2
"""A table counts for a size by a bell curve of this width, over the logarithm of its rows."""
_LEAST_WEIGHT = 0.15
_LARGE_EXCESS = 0.05
"""Beyond this, a table's excess loss counts ever less, so that no single table decides the order."""
_OVERHEAD = 0.15
"""The share of the allowance that a run takes before any fit. With it, the cheapest members are not free."""
_SEARCHED = 22
"""After so many places the gains are noise, and the rest keep the order of their last gains."""
_MOST_ROWS = 6000


@dataclass(eq=False)
class Table:
    """All the candidates' predictions on one table. They have the shape (rows, candidates, width)."""

    name: str
    size: int
    held: Rows
    oof: np.ndarray
    test_rows: Rows
    test: np.ndarray
    costs: dict[str, float]
    """Each candidate's seconds on all folds, as a share of the allowance for this table."""
    metric: Metric
    meta: MetaLearner
    _losses: dict[frozenset[str], float] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path, name: str) -> "Table":
        experiment, split = experiment_on(folder, name)
        saved = [dict(np.load(file_of(folder, name, candidate))) for candidate in CANDIDATES]
        oof, test = (np.stack([each[side] for each in saved], axis=1) for side in ("oof", "test"))
        test_rows = experiment.splits[0].test_rows.with_features(None)
        some = np.random.default_rng(0).permutation(len(test_rows))[: 2 * _MOST_ROWS]
        share = FOLDS / allowance(len(split.rows))
        costs = {candidate: share * float(each["seconds"]) for candidate, each in zip(CANDIDATES, saved, strict=True)}
        held, meta = split.rows.take(saved[0]["predicted"]), next(iter(experiment.metas.values()))
        return cls(name, len(split.rows), held, oof, test_rows.take(some), test[some], costs, experiment.metric, meta)

    def loss(self, members: list[str]) -> float:
        """The test loss of the stack of these members."""
        if (key := frozenset(members)) not in self._losses:
            at = [CANDIDATES.index(name) for name in members]
            blend = self.meta.fit(Matrix(self.oof[:, at], self.held, members, members, [], self.metric, 0))
            self._losses[key] = float(self.metric.loss(self.test_rows, blend.predict(self.test[:, at], np.empty(0))))
        return self._losses[key]

    def excess(self, members: list[str]) -> float:
        """The logarithm of their loss over that of all the candidates."""
        return float(np.log(self.loss(members) / self.loss(CANDIDATES)))

    def bought(self, order: list[str], allowances: float) -> list[str]:
        """As a run takes them, but by their measured times."""
        members: list[str] = []
        for name in order:
            if not members or self.costs[name] <= allowances:
                members.append(name)
                allowances -= self.costs[name]
        return members


def learn_orders(tables: list[Table]) -> list[Order]:
    return [Order(rows=size, order=_greedy_order(tables, size)) for size in SIZES]


def held_out_excess(tables: list[Table], allowances: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """For each multiple of the allowance, the mean excess on tables that did not choose the order, and by chance."""
    by_size, rng = sorted(tables, key=lambda table: table.size), np.random.default_rng(0)
    learned, shuffled = [], []
    for choosing, judging in ((by_size[::2], by_size[1::2]), (by_size[1::2], by_size[::2])):
        orders = learn_orders(choosing)
        for table in judging:
            learned.append([table.excess(table.bought(order_for(orders, table.size), each)) for each in allowances])
            at_random = [rng.permutation(CANDIDATES).tolist() for _ in range(5)]
            shuffled += [[table.excess(table.bought(order, each)) for each in allowances] for order in at_random]
    return np.mean(learned, axis=0), np.mean(shuffled, axis=0)


def _greedy_order(tables: list[Table], size: int) -> list[str]:
    """Time counts on a logarithmic scale, so that the order is good under every budget."""
    nearness = {table: np.exp(-0.5 * (np.log(table.size / size) / _NEAR) ** 2) for table in tables}
    near = [table for table in tables if nearness[table] >= _LEAST_WEIGHT]
    weights = [nearness[table] for table in near]
    costs = {
        name: np.exp(np.average(np.log([each.costs[name] for each in near]), weights=weights)) for name in CANDIDATES
    }

    def badness(members: list[str]) -> float:
        return np.average([np.arcsinh(table.excess(members) / _LARGE_EXCESS) for table in near], weights=weights)

    def merit(name: str) -> float:
        gain, spent = badness(order) - badness([*order, name]), _OVERHEAD + sum(map(costs.get, order))
        return gain / np.log1p(costs[name] / spent) if gain > 0 else gain

    # The first member may be the only one, so it is the best by itself of those that a third of the allowance buys.
    order = [min((name for name in CANDIDATES if costs[name] <= 1 / 3), key=lambda name: badness([name]))]
    while len(order) < len(CANDIDATES):
        rest = sorted((name for name in CANDIDATES if name not in order), key=merit, reverse=True)
        order += rest[:1] if len(order) < _SEARCHED else rest
    return order
