"""Counts of what a run's studies chose."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True)
class ChosenEdge:
    """An end of a parameter's range, and in how many of a learner's studies the chosen trial was there."""

    learner: str
    parameter: str
    side: str
    times: int
    studies: int


def kept_start_counts(studies: pd.DataFrame) -> dict[str, tuple[int, int]]:
    """For each learner that has a start: how many of its studies kept the first one, and how many there were."""
    with_start = studies.dropna(subset="kept_start").groupby("learner", sort=False)["kept_start"]
    return {str(learner): (int(kept.astype(bool).sum()), len(kept)) for learner, kept in with_start}


def chosen_edges(studies: pd.DataFrame) -> Iterator[ChosenEdge]:
    """The ends of ranges that more than half of a learner's studies chose."""
    for learner, edges in studies.groupby("learner", sort=False)["edges"]:
        counts = edges.fillna("").astype(str).str.split().explode().value_counts()
        for edge, count in counts[2 * counts > len(edges)].items():
            parameter, _, side = str(edge).rpartition(".")
            yield ChosenEdge(str(learner), parameter, side, int(count), len(edges))
