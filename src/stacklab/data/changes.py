"""Telling which columns of a dataset have changed."""

from collections.abc import Mapping

import pandas as pd

from stacklab.core.rows import fingerprint
from stacklab.data.dataset import Dataset

_MOST_NAMES_LISTED = 10


def column_fingerprints(dataset: Dataset) -> dict[str, str]:
    """A digest of each column that the rows were made from, by its name in the file."""
    rows, settings = dataset.rows, dataset.settings
    roles = [(settings.groups, rows.groups), (settings.time, rows.time), (settings.weight, rows.weight)]
    digests = {name: fingerprint(rows.X[[name]]) for name in dataset.schema.inputs}
    digests |= {name: fingerprint(pd.DataFrame(values)) for name, values in roles if name is not None}
    return digests | {dataset.schema.target: fingerprint(pd.DataFrame(rows.y), pd.DataFrame(rows.task.labels))}


def changed_features(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """From the kind of each feature, then and now, a phrase for each sort of difference."""
    retyped = [
        f"'{name}' was {old[name]} and is now {new[name]}" for name in old if new.get(name, old[name]) != old[name]
    ]
    gone, added = [name for name in old if name not in new], [name for name in new if name not in old]
    return [
        *_phrase("the features have lost {}", gone),
        *_phrase("the features have gained {}", added),
        *retyped[:_MOST_NAMES_LISTED],
    ]


def changed_values(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """From `column_fingerprints`, then and now, a phrase if any differ."""
    shared = [name for name in old if name in new]
    changed = [name for name in shared if old[name] != new[name]]
    return (
        ["every column has other values, or the rows differ"]
        if changed and changed == shared
        else _phrase("other values are in {}", changed)
    )


def _phrase(what: str, names: list[str]) -> list[str]:
    listed = ", ".join(f"'{name}'" for name in names[:_MOST_NAMES_LISTED])
    more = f" and {len(names) - _MOST_NAMES_LISTED:,} more" if len(names) > _MOST_NAMES_LISTED else ""
    return [what.format(listed + more)] if names else []
