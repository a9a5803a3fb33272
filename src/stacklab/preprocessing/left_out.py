"""For steps that learn from the target: the fitting rows are divided into parts, and each is encoded by the others."""

import numpy as np

from stacklab.core.folds import units_of
from stacklab.core.rows import Rows
from stacklab.core.scales import spread_of

PARTS = 5
_PRIOR_ROWS = 3.0
"""A mean is shrunk as if its category had this many more rows, each with the overall mean."""


def part_of_each_row(rows: Rows) -> np.ndarray:
    """A group's rows are in one part, unless there is only one group."""
    unit = units_of(rows)
    unit = unit if unit.any() else np.arange(len(rows))
    return np.random.default_rng(0).permutation(unit.max() + 1)[unit] % PARTS


def standardized_targets(rows: Rows) -> np.ndarray:
    """Of shape (rows, targets)."""
    targets = rows.task.leading_targets(rows.y)
    spread = spread_of(targets)
    return (targets - np.average(targets, axis=0, weights=rows.weight)) / np.where(spread > 0, spread, np.inf)


def means_by_code(
    codes: np.ndarray, targets: np.ndarray, weight: np.ndarray, part: np.ndarray, prior_rows: float = _PRIOR_ROWS
) -> tuple[np.ndarray, np.ndarray]:
    """Each code's shrunk mean target, with a last row for a new code; and each row's mean without its own part."""
    weight = weight / weight.mean()
    code_count = codes.max() + 1
    cell = part * code_count + codes

    def sums_by_part_and_code(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell, values, PARTS * code_count).reshape(PARTS, code_count)

    counts = sums_by_part_and_code(weight)
    total = counts.sum(axis=0)
    means, left_out = [], []
    for target in targets.T:
        sums = sums_by_part_and_code(weight * target)
        means.append(np.r_[sums.sum(axis=0) / (total + prior_rows), 0.0])
        of_other_parts = (sums.sum(axis=0) - sums) / (total - counts + prior_rows)
        left_out.append(of_other_parts.ravel()[cell])
    return np.column_stack(means), np.column_stack(left_out)
