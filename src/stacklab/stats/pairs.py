"""The paired tests between the columns of a comparison, on one dataset."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from stacklab.core.metrics import Metric
from stacklab.stats import grid
from stacklab.stats.inference import holm
from stacklab.stats.paired import PairedDifference, compare_scores, difference_within, on_rows, p_values_of_pairs
from stacklab.stats.scores import Cell, cell_of
from stacklab.stats.shared_split import SharedSplits


@dataclass(frozen=True)
class Pair:
    """A configuration against another column, on one dataset."""

    dataset: str
    method: str
    baseline: str
    difference: PairedDifference
    shares_every_split: bool


@dataclass(frozen=True)
class Family:
    """Tests that are adjusted together. Every statement about a dataset comes from its one family."""

    pairs: list[Pair]
    """The tests that are shown."""
    p_holm: dict[frozenset[str], float]
    """By the two names, for these tests and any others that the choice of a leader implies."""

    @property
    def size(self) -> int:
        return int(np.isfinite(list(self.p_holm.values())).sum())

    def p_between(self, name: str, other: str) -> float:
        return self.p_holm.get(frozenset((name, other)), np.nan)


def family_on(
    dataset: str, metric: Metric, cells: Mapping[str, Cell], reference: str | None, rival: str | None, every_pair: bool
) -> Family:
    """Pair each cell with the method `rival` of its own run, and with the cell named `reference`.

    Any cell could have been the leader, so with `every_pair` the adjustment allows for all pairs of cells.
    """
    shared, pairs = SharedSplits(cells, metric), []
    for name, cell in cells.items():
        if rival is not None and rival != cell.method and (own := cell_of(cell.run, rival, metric)).scores.size:
            pairs.append(pair_of(dataset, metric, name, cell, rival, own))
    for name, cell in cells.items():
        if reference is not None and reference in cells and name != reference and rival not in (name, reference):
            pairs.append(pair_of(dataset, metric, name, cell, reference, cells[reference], shared))
    p_values = _p_values_of_all(cells, metric, shared) if every_pair and len(cells) > 1 else {}
    p_values |= {frozenset((pair.method, pair.baseline)): pair.difference.p_value for pair in pairs}
    return Family(pairs, dict(zip(p_values, holm(np.array(list(p_values.values()))).tolist(), strict=True)))


def pair_of(
    dataset: str,
    metric: Metric,
    name: str,
    cell: Cell,
    other_name: str,
    other: Cell,
    shared: SharedSplits | None = None,
) -> Pair:
    if cell.run is other.run:
        difference, same_splits = difference_within(cell.run, cell.method, other.method, metric), True
    else:
        independent = cell.run.manifest.independent_splits and other.run.manifest.independent_splits
        ours, same_splits = grid.scores_on_splits_of(cell, other), grid.have_same_splits([cell.run, other.run])
        difference = compare_scores(ours, other.scores, other.run.splits, independent, metric)
    if shared and difference.basis != "rows" and (estimate := shared.difference(name, other_name)):
        difference = on_rows(difference, estimate.ci_low, estimate.ci_high, estimate.p_value)
    return Pair(dataset, name, other_name, difference, same_splits)


def _p_values_of_all(cells: Mapping[str, Cell], metric: Metric, shared: SharedSplits) -> dict[frozenset[str], float]:
    matrix, p_values = p_values_of_pairs(list(cells.values()), metric).tolist(), {}
    for (first, name), (second, other) in combinations(enumerate(cells), 2):
        estimate = shared.difference(name, other) if shared and np.isnan(matrix[first][second]) else None
        p_values[frozenset((name, other))] = estimate.p_value if estimate else matrix[first][second]
    return p_values
