"""Orders the candidates greedily, by how much each lowers the loss of a blend for its time."""

import numpy as np
from scipy.special import softmax

from benchmarks.portfolio.collecting import CANDIDATES
from benchmarks.portfolio.tables import Table
from stacklab.scheduling.portfolio import Order, order_for

SIZES = (200, 1500, 8000, 40_000)
"""The training rows for which an order is learned."""
_NEAR = 2.5
"""A table counts for a size by a bell curve of this width, over the logarithm of its rows."""
_LARGE_GAIN = 0.05
"""Beyond this, a table's gain counts ever less, so that no single table decides the order."""
_OVERHEAD = 0.15
"""The share of the allowance that a run takes before any fit. With it, the cheapest members are not free."""
_MOST_HELD_ROWS, _MOST_TEST_ROWS = 3000, 6000
_PARTS = 4


class _Blend:
    """A blend that grows by one member at a time. For classes it mixes the logarithms of the probabilities."""

    def __init__(self, table: Table) -> None:
        held = np.random.default_rng(0).permutation(len(table.held))[:_MOST_HELD_ROWS]
        predictions = np.concatenate([table.oof[held], table.test[:_MOST_TEST_ROWS]])
        self.targets = np.concatenate([table.held.targets[held], table.test_rows.targets[:_MOST_TEST_ROWS]])
        self.has_classes = predictions.shape[2] > 1
        self.candidates = np.log(predictions.clip(1e-6)) if self.has_classes else predictions
        self.mixed = self.candidates[:, 0]

    def losses_alone(self) -> np.ndarray:
        """The logarithm of each candidate's loss over the lowest."""
        if self.has_classes:
            losses = -np.einsum("nmw,nw->m", self.candidates, self.targets)
        else:
            losses = np.linalg.norm(self.candidates[:, :, 0] - self.targets, axis=0)
        return np.log(losses / losses.min())

    def steps(self) -> tuple[np.ndarray, np.ndarray]:
        """For each candidate, its best share by one step of Newton's, and the part of the loss that it removes."""
        changes = self.candidates - self.mixed[:, None]
        if self.has_classes:
            predicted = softmax(self.mixed, axis=1)
            mean, square = (np.einsum("nmw,nw->nm", each, predicted) for each in (changes, changes**2))
            curvature, loss = (square - mean**2).sum(axis=0), -np.vdot(self.targets, np.log(predicted))
        else:
            predicted = self.mixed
            curvature, loss = (changes**2).sum(axis=(0, 2)), ((self.targets - predicted) ** 2).sum()
        slope = np.einsum("nmw,nw->m", changes, self.targets - predicted)
        shares = np.clip(slope / (curvature + 1e-12), 0, 1)
        return shares, (shares * slope - shares**2 * curvature / 2) / loss

    def add(self, candidate: int, share: float) -> None:
        self.mixed = self.mixed + share * (self.candidates[:, candidate] - self.mixed)


def learn_orders(tables: list[Table]) -> list[Order]:
    return [Order(rows=size, order=_greedy_order(tables, size)) for size in SIZES]


def held_out_excess(tables: list[Table], allowances: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """For each multiple of the allowance, the mean excess on tables that did not choose the order, and by chance."""
    by_size, rng = sorted(tables, key=lambda table: table.size), np.random.default_rng(0)
    learned, shuffled = [], []
    for judging in (by_size[part::_PARTS] for part in range(_PARTS)):
        orders = learn_orders([table for table in by_size if table not in judging])
        for table in judging:
            learned.append([table.excess(order_for(orders, table.size), each) for each in allowances])
            at_random = [rng.permutation(CANDIDATES).tolist() for _ in range(10)]
            shuffled += [[table.excess(order, each) for each in allowances] for order in at_random]
    return np.mean(learned, axis=0), np.mean(shuffled, axis=0)


def _greedy_order(tables: list[Table], size: int) -> list[str]:
    weights = [np.exp(-0.5 * (np.log(table.size / size) / _NEAR) ** 2) for table in tables]
    costs = np.exp(np.average(np.log([table.costs for table in tables]), axis=0, weights=weights))
    blends = [_Blend(table) for table in tables]

    def typical(by_table: list[np.ndarray]) -> np.ndarray:
        return np.average(np.arcsinh(np.array(by_table) / _LARGE_GAIN), axis=0, weights=weights)

    # The first member may be the only one, so it is the best by itself of those that a third of the allowance buys.
    order = [int(np.where(costs <= 1 / 3, typical([blend.losses_alone() for blend in blends]), np.inf).argmin())]
    for blend in blends:
        blend.add(order[0], 1.0)
    while len(order) < len(CANDIDATES):
        shares, gains = zip(*(blend.steps() for blend in blends), strict=True)
        # Time counts on a logarithmic scale, so that the order is good under every budget. Without the root, cheap
        # members would come first for gains that are mostly chance.
        merit = typical(list(gains)) / np.sqrt(np.log1p(costs / (_OVERHEAD + costs[order].sum())))
        merit[order] = -np.inf
        order.append(int(merit.argmax()))
        for blend, own in zip(blends, shares, strict=True):
            blend.add(order[-1], own[order[-1]])
    return [CANDIDATES[number] for number in order]
