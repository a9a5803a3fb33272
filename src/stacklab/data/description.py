"""The lines that tell the user what was read, so that a misreading shows before any time is spent on it."""

from collections.abc import Mapping, Sequence

import numpy as np

from stacklab.data.columns.reading import Reading
from stacklab.data.rows_kept import KeptRows
from stacklab.data.settings import DataSettings
from stacklab.data.target import TargetColumn

_MOST_LISTED = 8


def describe_dataset(
    kept: KeptRows,
    features: Mapping[str, Reading],
    left_out: Mapping[str, str],
    copies: np.ndarray | None,
    settings: DataSettings,
) -> str:
    """`left_out` has the reason for each column that is no feature, though no key says so."""
    target, roles = kept.target, {"groups": settings.groups, "time": settings.time, "weight": settings.weight}
    suspects = [_with(f"'{name}'", reason) for name, reason in left_out.items() if reason != "empty"]
    details = {
        "Positive class": [label + ("" if settings.positive else " (data.positive sets it)")]
        if (label := target.task.positive_label)
        else [],
        **_by_kind(features, settings.text or []),
        **_choices(features, target),
        "Not features": [
            *(_with(name, role) for role, name in roles.items() if name),
            *(_with(name, "dropped") for name in settings.drop),
            *(_with(name, reason) for name, reason in left_out.items() if reason == "empty"),
        ],
        "Columns left out": [f"{listed(suspects)}; data.keep keeps a column"] if suspects else [],
        "Rows left out": kept.table.left_out,
        "Copies": [] if copies is None else [_describe_copies(copies)],
        "File": kept.table.notes,
    }
    lines = [f"{title}: {listed(items)}" for title, items in details.items() if items]
    return "\n  ".join([_headline(kept, features, settings), _describe_task(target), *lines])


def _headline(kept: KeptRows, features: Mapping[str, Reading], settings: DataSettings) -> str:
    dropped = f" ({kept.without_target:,} with no target dropped)" if kept.without_target else ""
    kinds = ["free" if name in (settings.text or []) else reading.kind for name, reading in features.items()]
    gaps = sum(int(reading.gaps.sum()) for reading in features.values())
    return (
        f"{settings.name}: {len(kept.table):,} rows{dropped}; "
        f"{kinds.count('number'):,} numeric, {kinds.count('text'):,} categorical"
        f"{f', {n:,} free text' if (n := kinds.count('free')) else ''}"
        f"{f', {n:,} date' if (n := kinds.count('date')) else ''} columns; {_count(gaps, 'gap')}"
    )


def _by_kind(features: Mapping[str, Reading], free_text: list[str]) -> dict[str, Sequence[str]]:
    items = features.items()
    return {
        "Numeric": [_with(name, r.unit) for name, r in items if r.kind == "number"],
        "Categorical": [
            _with(name, len(r.categories)) for name, r in items if r.kind == "text" and name not in free_text
        ],
        "Free text": free_text,
        "Dates": [_with(name, r.date_order) for name, r in items if r.kind == "date"],
        "Gaps": [_with(name, int(r.gaps.sum())) for name, r in items if r.gaps.any()],
    }


def _choices(features: Mapping[str, Reading], target: TargetColumn) -> dict[str, Sequence[str]]:
    """How cells were read that could be read in another way."""
    items = features.items()
    respelled = {target.name: target.respelled} | {name: reading.respelled for name, reading in items}
    return {
        "Decimal commas": [name for name, reading in items if reading.decimal == ","],
        "Commas for thousands": [target.name] * target.has_thousands_commas
        + [name for name, reading in items if reading.has_thousands_commas],
        "Limits and words, kept as categories": [f"{name}.text" for name, reading in items if reading.text is not None],
        "Spellings joined": [_with(name, _describe_spellings(usual)) for name, usual in respelled.items() if usual],
    }


def _describe_spellings(usual: Mapping[str, str]) -> str:
    first = min(usual)
    return f"{first!r} is {usual[first]!r}" + (f", and {len(usual) - 1:,} more" if len(usual) > 1 else "")


def _describe_copies(copies: np.ndarray) -> str:
    repeats = len(copies) - len(np.unique(copies))
    found = "1 row repeats" if repeats == 1 else f"{repeats:,} rows repeat"
    return f"{found} a record; splits and folds that stacklab draws keep copies together (data.copies sets it)"


def _describe_task(target: TargetColumn) -> str:
    return f"Task: {target.summary}" + (f"; inferred, as {target.reason} (data.task sets it)" if target.reason else "")


def _with(name: object, detail: object) -> str:
    return f"{name} ({detail})" if detail else str(name)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MOST_LISTED:,} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more
