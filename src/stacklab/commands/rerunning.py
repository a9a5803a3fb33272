"""Running a logged config again, and telling how the two runs differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stacklab.commands.changed_data import is_by_this_code
from stacklab.commands.jobs import Job
from stacklab.commands.logged import override_key, rebuild_job
from stacklab.core.errors import StacklabError
from stacklab.data.changes import changed_features, changed_values
from stacklab.report.numbers import counted
from stacklab.stats.provenance import changed_entries, code_differs
from stacklab.stats.settings import dataset_settings, distinguishing_settings
from stacklab.storage.tables import Manifest, RunResult
from stacklab.tracking.location import Location, without_credentials

# Wide enough for another processor's rounding, and far below any difference that a table would show.
_RELATIVE_TOLERANCE = 1e-9
_ABSOLUTE_TOLERANCE = 1e-12
_SCORE_KEYS = ["split", "method", "metric"]


@dataclass(frozen=True)
class Agreement:
    """Whether a rerun gave the first run's scores."""

    scores_match: bool
    sentence: str
    changes: list[str]
    """A line for each thing that differs between the runs, whether or not it moved a score."""


def rerun_job(run: RunResult, location: Location, overrides: Sequence[str]) -> Job:
    """The run's job again, under a name of its own and with no cache."""
    # With the same name, it would be found in place of the first run.
    name = without_credentials(f"{run.manifest.name} ({' '.join(['rerun', *overrides])})")
    job = rebuild_job(replace(run, config=run.config | {"name": name}), location, overrides)
    if "cache" in map(override_key, overrides) and job.experiment.settings.cache:
        raise StacklabError("A rerun uses no cache, because cached members would match whatever had changed.")
    return job


def is_rerun(name: str) -> bool:
    """Whether this is the name of a rerun that had no overrides."""
    return name.endswith(" (rerun)")


def agreement(old: RunResult, new: RunResult) -> Agreement:
    pairs = old.scores.merge(new.scores, on=_SCORE_KEYS, suffixes=("_old", "_new"))
    is_same = np.isclose(
        pairs["value_new"], pairs["value_old"], _RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE, equal_nan=True
    )
    unpaired = len(old.scores) + len(new.scores) - 2 * len(pairs)
    match = bool(is_same.all()) and not unpaired
    original = f"run {old.run_id[:8]}"
    if match:
        sentence = f"The scores match those of {original}: all {len(pairs):,} are the same."
    else:
        sentence = f"The scores differ from those of {original}: {_extent(pairs[~is_same], len(pairs), unpaired)}."
        sentence += f" The headline was {_headline(old)}, and is now {_headline(new)}."
    return Agreement(match, sentence, _changes(old, new))


def _extent(moved: pd.DataFrame, paired: int, unpaired: int) -> str:
    parts = []
    if len(moved):
        parts.append(f"{len(moved):,} of {paired:,} changed, in {', '.join(moved['method'].unique())}")
    elif paired:
        parts.append(f"the {paired:,} that both runs have are the same")
    if unpaired:
        parts.append(f"{counted(unpaired, 'score')} in one run only")
    return "; ".join(parts)


def _headline(run: RunResult) -> str:
    metric, method = f"{run.side}_{run.manifest.metric}", run.manifest.headline
    scores = run.scores[(run.scores["method"] == method) & (run.scores["metric"] == metric)]
    return f"{metric} {scores['value'].mean():.6g}"


def _changes(old: RunResult, new: RunResult) -> list[str]:
    changes = {
        "settings": _changed_settings(old, new),
        "data": _changed_data(old.manifest, new.manifest),
        "splits": _changed_splits(old.manifest, new.manifest),
        "code": _changed_code(old, new),
        "versions": _changed_versions(old.manifest.versions, new.manifest.versions),
    }
    if (changes["data"] or changes["splits"]) and not is_by_this_code(old):
        changes["reading"] = (
            "a rerun reads and splits the table as today's stacklab does, which the first run may not have"
        )
    return [f"{what}: {how}" for what, how in changes.items() if how]


def _changed_settings(*runs: RunResult) -> str:
    (old_data, new_data), (old, new) = dataset_settings(runs), distinguishing_settings(runs)
    return _changed_values(old_data | old, new_data | new)


def _changed_values(old: dict[str, str], new: dict[str, str]) -> str:
    changed = [key for key in old | new if old.get(key) != new.get(key)]
    return ", ".join(f"{key} {old.get(key, 'unset')} -> {new.get(key, 'unset')}" for key in changed)


def _changed_data(old: Manifest, new: Manifest) -> str:
    if old.data_fingerprint != new.data_fingerprint:
        differ = f"the rows or columns differ (fingerprint {old.data_fingerprint} -> {new.data_fingerprint})"
        then, now = old.column_fingerprints, new.column_fingerprints
        columns = changed_features(dict.fromkeys(then, ""), dict.fromkeys(now, "")) if then else []
        return "; ".join([differ, *columns, *changed_values(then, now)])
    return "" if old.table_fingerprint == new.table_fingerprint else "a column that is not used differs"


def _changed_splits(old: Manifest, new: Manifest) -> str:
    if old.table_fingerprint != new.table_fingerprint:  # A split's fingerprint covers the table too.
        return ""
    shared = old.split_fingerprints.keys() & new.split_fingerprints.keys()
    moved = [name for name in shared if old.split_fingerprints[name] != new.split_fingerprints[name]]
    return f"other rows are in {counted(len(moved), 'split')}" if moved else ""


def _changed_versions(old: dict[str, str], new: dict[str, str]) -> str:
    return ", ".join(f"{name} {old[name]} -> {new[name]}" for name in changed_entries(old, new))


def _changed_code(old: RunResult, new: RunResult) -> str:
    if not code_differs(old, new):
        return ""
    commits = [run.manifest.git_commit[:8] for run in (old, new) if run.manifest.git_commit]
    moved = f" (git commit {' -> '.join(commits)})" if len(set(commits)) == 2 else ""
    return f"the source of stacklab or of your own estimators differs{moved}"
