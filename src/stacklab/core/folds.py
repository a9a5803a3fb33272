"""Ways to partition rows. Splits, folds and inner folds all come from here, so groups and time hold in each."""

import math
from itertools import pairwise

import numpy as np

from stacklab.core.errors import StacklabError
from stacklab.core.rows import Rows
from stacklab.core.seeds import derive_seed

Fold = tuple[np.ndarray, np.ndarray]
"""The positions of the rows to fit on, and of the rows to predict."""


def make_folds(rows: Rows, seed: int, kind: str, k: int = 5, repeats: int = 1, test_size: float = 0.3) -> list[Fold]:
    """The stacking folds that the keys of the config group `folds` describe."""
    match kind:
        case "loo":
            return leave_one_out(rows)
        case "in_sample":
            return in_sample(rows)
        case "holdout":
            return [holdout(rows, test_size, derive_seed(seed, "folds"))]
        case "time":
            return forward_chain(rows, k)
    return [fold for repeat in range(repeats) for fold in kfold(rows, k, derive_seed(seed, "folds", repeat))]


def kfold(rows: Rows, k: int, seed: int) -> list[Fold]:
    """Shuffled folds, stratified for classes, with whole groups kept together."""
    unit = units_of(rows)
    order = _shuffled_units(rows, unit, np.random.default_rng(seed))
    _require(k, len(order), "rows" if rows.groups is None else "groups")
    return [_holding_out(_rows_of(order[fold::k], unit)) for fold in range(k)]


def leave_one_out(rows: Rows) -> list[Fold]:
    """Each row left out in turn, or each group."""
    unit = units_of(rows)
    _require(2, unit.max() + 1, "rows" if rows.groups is None else "groups")
    return [_holding_out(unit == left_out) for left_out in range(unit.max() + 1)]


def in_sample(rows: Rows) -> list[Fold]:
    """One fold that predicts the rows that it is fitted on."""
    return [(np.arange(len(rows)), np.arange(len(rows)))]


def holdout(rows: Rows, share: float, seed: int) -> Fold:
    """One partition that holds out `share` of the rows or groups: the latest if they have times, else at random."""
    if rows.time is not None:
        return forward_chain(rows, 1, share)[0]
    rng, unit = np.random.default_rng(seed), units_of(rows)
    order = _shuffled_units(rows, unit, rng)
    count = len(order)
    _require(2, count, "rows" if rows.groups is None else "groups")
    held = min(max(1, math.ceil(round(share * count, 6))), count - 1)
    evenly_spaced = ((np.arange(held) + rng.random()) * count / held).astype(int)
    return _holding_out(_rows_of(order[evenly_spaced], unit))


def forward_chain(rows: Rows, k: int, share: float | None = None) -> list[Fold]:
    """The latest `share` of the rows in k blocks, each predicted from all that came before it.

    By default the first block, which is never predicted, is as long as the others. Rows of one time stay together.
    """
    assert rows.time is not None
    _, moment = np.unique(rows.time, return_inverse=True)
    _require(k, moment.max(), "distinct times after the first")
    starts = _block_starts(moment, k, k / (k + 1) if share is None else share)
    return [_from_the_past(rows, moment < start, (start <= moment) & (moment < end)) for start, end in pairwise(starts)]


def inner_folds(rows: Rows, k: int, seed: int) -> list[Fold]:
    """Up to k folds for tuning. They follow the time, unless there is none or all rows have the same one."""
    if rows.time is not None and (times := len(np.unique(rows.time))) > 1:
        return forward_chain(rows, min(k, times - 1))
    return kfold(rows, max(2, min(k, units_of(rows).max() + 1)), seed)


def first_repeat(folds: list[Fold]) -> list[Fold]:
    """The leading folds that predict no row twice."""
    seen: set[int] = set()
    for count, (_, held) in enumerate(folds):
        if not seen.isdisjoint(held):
            return folds[:count]
        seen.update(held)
    return folds


def restrict(folds: list[Fold], kept: np.ndarray) -> list[Fold]:
    """The same folds with only the rows at `kept`, renumbered. A fold that is left with an empty side is dropped."""
    size = max([kept.max(), *(side.max() for fold in folds for side in fold)]) + 1
    renumbered = np.full(size, -1)
    renumbered[kept] = np.arange(len(kept))
    pairs = ((renumbered[fit], renumbered[held]) for fit, held in folds)
    return [(fit[fit >= 0], held[held >= 0]) for fit, held in pairs if fit.max() >= 0 and held.max() >= 0]


def is_in_sample(folds: list[Fold]) -> bool:
    return len(folds) == 1 and bool(np.isin(folds[0][1], folds[0][0]).all())


def units_of(rows: Rows) -> np.ndarray:
    """For each row, the number of its group. Without groups, every row is a group of its own."""
    return np.arange(len(rows)) if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1]


def _shuffled_units(rows: Rows, unit: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The groups in a shuffled order, sorted by class.

    Taking every k-th one then gives stratified folds. Unlike scikit-learn's stratified splitters, this works for
    classes of any size.
    """
    order = rng.permutation(unit.max() + 1)
    if (strata := rows.task.strata(rows.y)) is not None:
        commonest = strata if rows.groups is None else _commonest(strata, unit)
        order = order[np.argsort(commonest[order], kind="stable")]
    return order


def _rows_of(chosen: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """For each row, whether its group is among those chosen."""
    is_chosen = np.zeros(len(unit), dtype=bool)
    is_chosen[chosen] = True
    return is_chosen[unit]


def _commonest(strata: np.ndarray, unit: np.ndarray) -> np.ndarray:
    counts = np.zeros((unit.max() + 1, strata.max() + 1))
    np.add.at(counts, (unit, strata), 1)
    return counts.argmax(axis=1)


def _block_starts(moment: np.ndarray, k: int, share: float) -> list[int]:
    ordered, last = np.sort(moment), int(moment.max())
    starts = [0]
    for block in range(k):
        position = min(int(round(len(moment) * (1 - share + share * block / k), 6)), len(moment) - 1)
        # Ties can pull two starts onto one time; every block needs a time of its own.
        starts.append(min(max(int(ordered[position]), starts[-1] + 1), last - (k - 1 - block)))
    return [*starts[1:], last + 1]


def _from_the_past(rows: Rows, past: np.ndarray, held: np.ndarray) -> Fold:
    if rows.groups is not None:
        past = past & ~np.isin(rows.groups, rows.groups[held])
    if not past.any():
        raise StacklabError(
            "Groups and time order cannot both hold: every earlier row belongs to a group that is being predicted. "
            "Keep the groups to score on new groups, or the time to score on the future."
        )
    return np.flatnonzero(past), np.flatnonzero(held)


def _holding_out(held: np.ndarray) -> Fold:
    return np.flatnonzero(~held), np.flatnonzero(held)


def _require(parts: int, available: int, what: str) -> None:
    if available < 2 and what == "groups":
        raise StacklabError("The rows hold only one group, so none can be held out. More groups are needed.")
    if parts > available:
        raise StacklabError(f"Cannot make {parts} folds from {available} {what} (n_samples={available}).")
