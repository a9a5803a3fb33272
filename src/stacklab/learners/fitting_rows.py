"""Which of its rows a fit learns from, and how it divides them among themselves."""

from dataclasses import replace
from typing import Any

import numpy as np

from stacklab.core.errors import StacklabError
from stacklab.core.folds import Fold, holdout, inner_folds
from stacklab.core.rows import Rows
from stacklab.core.target import Target

_SHARE_TO_STOP_ON = 0.125


def with_weight(rows: Rows) -> Rows:
    """A row of weight 0 teaches nothing, so no fit gets it."""
    if rows.weight is None or rows.weight.all():
        return rows
    if not rows.weight.any():
        raise StacklabError("Every row that it is to learn from has a weight of 0.")
    return rows.take(np.flatnonzero(rows.weight))


def as_examples(rows: Rows, target: Target, estimator: Any) -> Rows:
    """The rows as the estimator takes them. Examples from one row are a group, and an unknown one has no weight."""
    X, y, origin, is_known = target.examples(rows.X, rows.y, estimator)
    if origin is None:
        return replace(rows, X=X, y=y)
    rows = rows.with_features(None).take(origin)
    groups = origin if rows.groups is None else rows.groups
    return replace(rows, X=X, y=y, weight=rows.weight_or_ones * is_known, groups=groups)


def at_most(rows: Rows, count: int | None) -> Rows:
    """At most `count` rows, drawn at random. If the rows have times, the latest, with ties broken at random."""
    if count is None or len(rows) <= count:
        return rows
    if rows.time is None:
        _, drawn = holdout(replace(_to_divide(rows), groups=None), count / len(rows), seed=len(rows))
        return rows.take(drawn)
    lots = np.random.default_rng(len(rows)).random(len(rows))
    return rows.take(np.sort(np.lexsort((lots, rows.time))[-count:]))


def folds_within(rows: Rows, k: int, seed: int) -> list[Fold]:
    """Folds for tuning and calibration. If they cannot keep both groups and time order, they keep the order."""
    try:
        return inner_folds(_to_divide(rows), k, seed)
    except StacklabError:
        return inner_folds(replace(_to_divide(rows), groups=None), k, seed)


def with_rows_to_stop_on(rows: Rows, seed: int) -> tuple[Rows, Rows | None]:
    """The rows to fit on, and the rows to stop on. Groups stay whole, and the rows to stop on are the latest.

    There are no rows to stop on if the rest would lack a class, or if the rows cannot be divided.
    """
    try:
        fit, held = holdout(_to_divide(rows), _SHARE_TO_STOP_ON, seed)
    except StacklabError:
        return rows, None
    has_every_class = rows.task.target(rows.y[fit]).knows(rows.y).all()
    return (rows.take(fit), rows.take(held)) if has_every_class else (rows, None)


def _to_divide(rows: Rows) -> Rows:
    """Without its times if they are all the same, and without its groups if there is only one."""
    time, groups = (None if each is None or (each == each[0]).all() else each for each in (rows.time, rows.groups))
    return replace(rows, time=time, groups=groups)
