"""Judging a portfolio's members by one fold each, so that time goes to those that help on this table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from stacklab.core.rows import Rows
from stacklab.scheduling.portfolio import Item
from stacklab.stacking.split_data import SplitData

_FEWEST_ROWS, _MOST_ROWS = 300, 10_000
"""On fewer rows, a fold is a worse guide than the portfolio's own order."""
_TRIED = 2.0
"""The members that are being tried would take so many times the time that is left."""
_DOUBT = 1.5
"""A member may be quicker than its estimate by this factor, which only trying it shows."""
_DEAREST_TRY = 0.16
"""As a share of the time that is left. A member that is tuned or calibrated has all its folds in one fit."""
_SHARES = np.array([0.0, 0.03, 0.07, 0.15, 0.3, 0.5, 0.75, 1.0])


@dataclass(frozen=True, eq=False)
class Judge:
    """It takes members' predictions for the rows that the first fold holds out, of shape (rows, members, width)."""

    rows: Rows

    @classmethod
    def of(cls, splits: Sequence[SplitData]) -> Self | None:
        """All splits get the same members. With several, rows that chose them in one would be tested in another."""
        held = splits[0].folds[0][1][:_MOST_ROWS]
        if len(splits) > 1 or np.count_nonzero(splits[0].rows.weight_or_ones[held]) < _FEWEST_ROWS:
            return None
        return cls(splits[0].rows.with_features(None).take(held))

    def blend(self, members: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """A quick stand-in for the stack of these members: its predictions, and each member's weight."""
        blend, weights = self._of(members[0]), np.eye(len(members))[0]
        for number in [*range(1, len(members)), *range(len(members))]:
            share, _ = self.best_share(blend, members[number])
            blend = blend + share * (self._of(members[number]) - blend)
            weights = (1 - share) * weights + share * (np.arange(len(members)) == number)
        return blend, weights

    def best_share(self, blend: np.ndarray, member: np.ndarray) -> tuple[float, float]:
        """The share that the member should get in the blend, and by how much that lowers the loss, beyond chance."""
        losses = self.rows.task.metrics[0].loss(self.rows, blend + _SHARES[:, None, None] * (self._of(member) - blend))
        by_chance = losses[0] / len(self.rows)  # As in Akaike's criterion, for the one share that is fitted.
        return float(_SHARES[losses.argmin()]), float(losses[0] - losses.min() - by_chance)

    def _of(self, member: np.ndarray) -> np.ndarray:
        return member[: len(self.rows)].mean(axis=1)


def next_batch(
    gains: Mapping[Item, float], waiting: Sequence[Item], left: float, at_once: int
) -> tuple[list[Item], list[Item]]:
    """Which of the members with these gains to finish, and which of the waiting ones to try on one fold.

    More are tried than the time could finish, and those that gain most for their time are finished first.
    """
    helpful = [item for item, gain in gains.items() if gain > 0 and item.seconds_alone <= left]
    finishing: list[Item] = []
    for item in sorted(helpful, key=lambda item: item.seconds / gains[item]):
        if len(finishing) < at_once and sum(each.seconds for each in [*finishing, item]) <= left:
            finishing.append(item)
    left -= sum(each.seconds for each in finishing)
    room, trying = _TRIED * left - sum(each.seconds for each in helpful if each not in finishing), list[Item]()
    for item in waiting:
        if item.seconds_alone > _DOUBT * left or item.seconds_a_fit > _DEAREST_TRY * left:
            continue
        if item.seconds > room:
            break
        trying.append(item)
        room -= item.seconds
    return finishing, trying
