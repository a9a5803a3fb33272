"""Warnings about data that would make the scores look better than they are."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from stacklab.core.errors import warn
from stacklab.core.rows import Rows
from stacklab.data.settings import list_override
from stacklab.data.table import UNNAMED

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|index|idx|key|no|nr|row|rownames)$)|[a-z]I[dD]$")
_ROWS_TO_JUDGE_BY = 20
_ROWS_SAMPLED = 20_000
_NEARLY_ALL = 0.95
_COPY_CORRELATION = 0.99999


def warn_about_features(rows: Rows, names: Iterable[str]) -> None:
    """Warn of those among the named features that copy the target or number the rows."""
    has_classes = rows.task.strata(rows.y) is not None
    for name in names:
        drop = list_override("drop", name)
        present = np.flatnonzero(rows.X[name].notna())
        # What holds for so many rows holds for all, near enough.
        sample = present[:: len(present) // _ROWS_SAMPLED + 1]
        values = rows.X[name].array[sample].to_numpy()
        if _copies_target(values, rows.y[sample], has_classes):
            warn(f"Column '{name}' copies the target, so the scores will mean nothing. Add {drop}.")
        elif len(present) > _NEARLY_ALL * len(rows) and _names_rows(name, rows.X[name].dropna()):
            warn(
                f"Column '{name}' looks like a row id or a saved index. A model can learn the order of the file "
                f"from it, which tells nothing about new rows. Add {drop}."
            )


def _names_rows(name: str, values: pd.Series) -> bool:
    is_text = values.dtype == "str"
    if not is_text and (values > np.floor(values)).any():
        return False
    distinct = len(pd.unique(values))
    if name.startswith(UNNAMED) and not is_text:
        return True
    if distinct <= _NEARLY_ALL * len(values):
        return False
    if _ID_NAME.search(name):
        return True
    if is_text:
        return distinct >= _ROWS_TO_JUDGE_BY
    return distinct == len(values) and distinct > _NEARLY_ALL * (np.ptp(values) + 1)


def _copies_target(values: np.ndarray, y: np.ndarray, has_classes: bool) -> bool:
    codes, distinct = pd.factorize(values)
    targets, distinct_targets = pd.factorize(y)
    if len(distinct) < 2 or len(distinct_targets) < 2 or len(y) < _ROWS_TO_JUDGE_BY:
        return False
    one_to_one = np.array_equal(codes, targets)  # Both are numbered in the order of first appearance.
    if has_classes or values.dtype == object:
        return one_to_one and 2 * len(distinct) <= len(y)
    steps = np.diff(values[np.argsort(y)])
    monotone = one_to_one and ((steps >= 0).all() or (steps <= 0).all())  # A logarithm, say.
    return bool(monotone or abs(np.corrcoef(values, y)[0, 1]) > _COPY_CORRELATION)


def warn_about_duplicates(rows: Rows, splits: Sequence[tuple[np.ndarray, np.ndarray]]) -> None:
    """One warning if test rows have a twin, equal in every feature and the target, among their training rows."""
    digests = pd.util.hash_pandas_object(rows.X.set_index(rows.y), index=True).to_numpy()
    codes, distinct = pd.factorize(digests)
    if len(distinct) == len(rows):
        return
    twins = [int(np.isin(codes[test], codes[train], kind="table").sum()) for train, test in splits]
    if any(twins):
        share = sum(twins) / sum(len(test) for _, test in splits)
        warn(
            f"Duplicate rows lie on both sides of {np.count_nonzero(twins)} of {len(splits)} splits: {share:.1%} of "
            "the test rows are also training rows. If they are copies of one record, the scores are too good: "
            "remove them, or keep them together with data.groups."
        )
