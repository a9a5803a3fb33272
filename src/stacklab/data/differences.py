"""How the rows of a test file differ from the training rows, in the columns where they differ much."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stacklab.core.rows import Rows
from stacklab.data.schema import Schema

_SHIFT, _TIMES_THE_SPREAD, _SHARE = 0.3, 2.0, 0.15
"""Much is a mean that moves by so many standard deviations, so many times the spread, or a share that moves so far."""
_STANDARD_ERRORS, _FEWEST_FOR_A_SPREAD = 3.5, 50
_MOST_LISTED = 30


def differences(train: Rows, test: Rows, schema: Schema) -> list[str]:
    """A phrase for each such column, the target's first. Each has the test file's figure, and then the other."""
    old, new = (_columns(rows, schema) for rows in (train, test))
    found = [
        f"{name}: {phrase}"
        for name in old
        if (phrase := next(_phrases(old[name], new[name], schema.inputs.get(name) == "date"), None))
    ]
    more = [f"{len(found) - _MOST_LISTED:,} more columns"] if len(found) > _MOST_LISTED else []
    return found[:_MOST_LISTED] + more


def _columns(rows: Rows, schema: Schema) -> dict[str, pd.Series]:
    observed = {name: pd.Series(values) for name, values in rows.task.observed(rows.y).items()}
    target = observed.pop("y")
    target = np.expm1(target) if schema.target_transform else target
    columns = {schema.target: target.astype(str) if rows.task.usage.has_classes else target} | observed
    return columns | {name: rows.X[name] for name in schema.inputs if name not in schema.free_text}


def _phrases(old: pd.Series, new: pd.Series, is_date: bool) -> Iterator[str]:
    error = _STANDARD_ERRORS * np.sqrt(1 / max(old.count(), 1) + 1 / max(new.count(), 1))
    if _share_differs(old.isna().mean(), new.isna().mean(), _STANDARD_ERRORS * np.sqrt(1 / len(old) + 1 / len(new))):
        yield f"{new.isna().mean():.0%} are gaps, against {old.isna().mean():.0%} in training"
    old, new = old.dropna(), new.dropna()
    if not len(new):
        return
    if old.dtype.kind not in "fiu" or (not is_date and pd.concat([old, new]).nunique() <= 2):
        yield from _of_categories(old, new, error)
        return
    if abs(new.mean() - old.mean()) > max(_SHIFT, error) * np.sqrt((old.var() + new.var()) / 2):
        then, now = (_shown(each.mean(), is_date) for each in (old, new))
        yield f"the mean is {now}, against {then} in training"
    narrow, wide = sorted(each.quantile(0.9) - each.quantile(0.1) for each in (old, new))
    if min(len(old), len(new)) >= _FEWEST_FOR_A_SPREAD and wide > _TIMES_THE_SPREAD * narrow > 0:
        then, now = (" to ".join(_shown(end, is_date) for end in each.quantile([0.1, 0.9])) for each in (old, new))
        yield f"the middle 80% run from {now}, against {then} in training"


def _of_categories(old: pd.Series, new: pd.Series, error: float) -> Iterator[str]:
    shares = pd.concat([each.value_counts(normalize=True) for each in (old, new)], axis=1).fillna(0).sort_index()
    gaps = (shares.iloc[:, 0] - shares.iloc[:, 1]).abs().round(9)
    value = gaps[::-1].idxmax()  # Of two values, that names 1 and not 0.
    then, now = shares.loc[value]
    if _share_differs(then, now, error):
        yield f"{now:.0%} are {value if isinstance(value, str) else f'{value:g}'}, against {then:.0%} in training"
    # Where training has many categories of one row, new ones are to be expected.
    if _share_differs((old.value_counts() == 1).sum() / len(old), unseen := (~new.isin(old)).mean(), error):
        yield f"{unseen:.0%} have a value that no training row has"


def _share_differs(old: float, new: float, error: float) -> bool:
    middle = (old + new) / 2
    return abs(new - old) > max(_SHARE, error * np.sqrt(middle * (1 - middle)))


def _shown(value: float, is_date: bool) -> str:
    if is_date:
        return str(np.datetime64(round(value), "D"))
    return np.format_float_positional(value, 3, fractional=False, trim="-")
