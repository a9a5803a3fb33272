"""Telling runs apart by the settings in which they differ."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from stacklab.core.task_folders import TASKS
from stacklab.storage.tables import RunResult

FlatSettings = dict[str, str]
"""Values as text, by the dotted key that would be typed to set them."""

# These say where a run's inputs and outputs are, or how it was computed. None can change a result.
_WITHOUT_EFFECT = (
    *("name", "output", "tracking", "n_jobs", "cache", "executor"),
    *("experiment", "amounts", "set_by_shape", "extra_metrics", "importance"),
    *("data.name", "data.builtin", "data.path", "data.id", "data.subgroups"),
)
# These say how a dataset is scored, and each dataset may have its own.
_OF_THE_DATASET = ("data", "splits", "seed", "metric")
_DEFINITIONS = ("learner", "meta_learner", "scorer")


@dataclass(frozen=True)
class _Run:
    table: str
    task: str
    settings: FlatSettings
    set_by_shape: frozenset[str]

    def definition_of(self, key: str) -> object:
        """What the presence of `key` depends on: whether its learner is in use, or the kind of its block."""
        block, *rest = key.split(".")
        if block in _DEFINITIONS:
            return any(_is_under(other, [f"{block}.{rest[0]}"]) for other in self.settings)
        return self.settings.get(block) if rest else None


def distinguishing_settings(results: Sequence[RunResult]) -> list[FlatSettings]:
    """For each run, the settings that name its configuration, whichever dataset it is on."""
    runs = [_run(result) for result in results]
    tables = {run.table for run in runs}
    by_table = {table: _varying([run for run in runs if run.table == table]) for table in tables}
    within_a_table = {key for keys in by_table.values() for key in keys if not _is_under(key, ["data"])}
    # Tasks have different defaults and definitions, so only runs of one task show what the user varied.
    within_a_task = {
        key
        for task in {run.task for run in runs}
        for key in _chosen([run for run in runs if run.task == task])
        if not _is_under(key, _OF_THE_DATASET) and not _follows_time(key, runs)
    }
    return [_pick(run.settings, by_table[run.table] | within_a_table | within_a_task) for run in runs]


def dataset_settings(results: Sequence[RunResult]) -> list[FlatSettings]:
    """For runs on different tables that have one name, the settings that may explain the difference."""
    runs = [_run(result) for result in results]
    keys = {key for key in _varying(runs) if _is_under(key, _OF_THE_DATASET)}
    return [_pick(run.settings, keys) for run in runs]


def unnamed_differences(results: Sequence[RunResult], named: Iterable[FlatSettings]) -> list[str]:
    """Keys that differ from one dataset to another, though no configuration's name shows it."""
    shown = {key for settings in named for key in settings}
    keys = _varying([_run(result) for result in results]) - shown
    return sorted(key for key in keys if not _is_under(key, ["data", "metric", *_DEFINITIONS]))


def every_setting(result: RunResult) -> FlatSettings:
    """All the settings of a run. The key `data` holds the dataset's name."""
    return dict(_flattened(result.config)) | {"data": result.manifest.dataset}


def as_overrides(settings: FlatSettings) -> str:
    """The settings as they would be typed on the command line."""
    return " ".join(f"{key}={value}" for key, value in settings.items())


def _run(result: RunResult) -> _Run:
    idle = [
        *_WITHOUT_EFFECT,
        *(f"scorer.{name}" for name in result.config.get("scorer", {}) if name != result.manifest.metric),
    ]
    for block in _DEFINITIONS:
        idle += [
            f"{block}.{name}.{task}"
            for name in result.config.get(block, {})
            for task in TASKS
            if task != result.task.usage.block_in(result.config[block][name])
        ]
    settings = {key: value for key, value in _flattened(result.config) if not _is_under(key, idle)}
    set_by_shape = frozenset(key.removesuffix(".kind") for key in result.config.get("set_by_shape", []))
    return _Run(result.manifest.table_fingerprint, result.task.name, settings, set_by_shape)


def _flattened(block: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in block.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        elif name == "kind" and prefix.count(".") == 1:
            yield prefix[:-1], _as_typed(value)
        elif name == "meta" and isinstance(value, list) and len(value) == 1:
            yield name, _as_typed(value[0])
        else:
            yield f"{prefix}{name}", _as_typed(value)


def _as_typed(value: object) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_as_typed, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):  # A range of 0.1s leaves noise in the last digits.
        return str(float(f"{value:.15g}"))
    return "null" if value is None else str(value)


def _varying(runs: list[_Run]) -> set[str]:
    return {key for key in {key for run in runs for key in run.settings} if _varies(key, runs)}


def _chosen(runs: list[_Run]) -> set[str]:
    """The keys that the user varied. This leaves out the keys that `by_shape` set for each table."""
    return {key for key in _varying(runs) if _varies(key, [run for run in runs if key not in run.set_by_shape])}


def _varies(key: str, runs: list[_Run]) -> bool:
    """A key's absence counts only where the same definition has that key in another run."""
    having = [run for run in runs if key in run.settings]
    if len({run.settings[key] for run in having}) > 1:
        return True
    lacking = {run.definition_of(key) for run in runs if key not in run.settings}
    return bool(lacking) and any(run.definition_of(key) in lacking for run in having)


def _follows_time(key: str, runs: list[_Run]) -> bool:
    """Whether the folds differ only because some datasets have a time column."""
    return key == "folds" and len({run.settings.get(key) for run in runs} - {"time"}) == 1


def _is_under(key: str, blocks: Iterable[str]) -> bool:
    return any(key == block or key.startswith(f"{block}.") for block in blocks)


def _pick(settings: FlatSettings, keys: set[str]) -> FlatSettings:
    return {key: settings[key] for key in sorted(keys) if key in settings}
