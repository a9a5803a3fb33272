"""The lines that tell the user what was read, so that a misreading shows before any time is spent on it."""

from collections.abc import Mapping, Sequence

import numpy as np

from stacklab.data.columns import Reading
from stacklab.data.settings import DataSettings
from stacklab.data.table import Table
from stacklab.data.target import TargetColumn

_MOST_LISTED = 8


def describe_dataset(
    table: Table, target: TargetColumn, features: Mapping[str, Reading], empty: Sequence[str], settings: DataSettings
) -> str:
    dropped = len(table) - len(target.y)
    gaps = {name: int(reading.gaps.sum()) for name, reading in features.items()}
    roles = {"groups": settings.groups, "time": settings.time, "weight": settings.weight}
    free_text = settings.text or []
    details = {
        "Positive class": [label + ("" if settings.positive else " (data.positive sets it)")]
        if (label := target.task.positive_label)
        else [],
        "Numeric": [_with(name, r.unit) for name, r in features.items() if r.kind == "number"],
        "Categorical": [
            _with(name, len(r.categories)) for name, r in features.items() if r.kind == "text" and name not in free_text
        ],
        "Free text": free_text,
        "Dates": [_with(name, r.date_order) for name, r in features.items() if r.kind == "date"],
        "Gaps": [_with(name, count) for name, count in gaps.items() if count],
        "Decimal commas": [name for name, reading in features.items() if reading.decimal == ","],
        "Not features": [
            *(_with(name, role) for role, name in roles.items() if name),
            *(_with(name, "dropped") for name in settings.drop),
            *(_with(name, "empty") for name in empty),
        ],
        "File": table.notes,
    }
    kinds = ["free" if name in free_text else reading.kind for name, reading in features.items()]
    headline = (
        f"{settings.name}: {len(target.y):,} rows{f' ({dropped:,} with no target dropped)' if dropped else ''}; "
        f"{kinds.count('number'):,} numeric, {kinds.count('text'):,} categorical"
        f"{f', {n:,} free text' if (n := len(free_text)) else ''}"
        f"{f', {n:,} date' if (n := kinds.count('date')) else ''} columns; {_count(sum(gaps.values()), 'gap')}"
    )
    lines = [f"{title}: {_listed(items)}" for title, items in details.items() if items]
    return "\n  ".join([headline, _describe_task(target, settings), *lines])


def _describe_task(target: TargetColumn, settings: DataSettings) -> str:
    if (strata := target.task.strata(target.y)) is None:
        name = f"{settings.target_transform}({target.name})" if settings.target_transform else target.name
        task = f"{target.task} of {name}, from {target.y.min():,.7g} to {target.y.max():,.7g}"
    else:
        counts = [_with(*pair) for pair in zip(target.task.label_texts or [], np.bincount(strata), strict=True)]
        task = f"classification of {target.name} into {_listed(counts)}"
    return f"Task: {task}" + (f"; inferred, as {target.reason} (data.task sets it)" if target.reason else "")


def _with(name: object, detail: object) -> str:
    return f"{name} ({detail})" if detail else str(name)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _listed(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more
