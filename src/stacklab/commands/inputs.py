"""The user's files that a config names."""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stacklab.data.sources import BUILTIN_PREFIX
from stacklab.storage.tables import RunResult


def files_of_run(run: RunResult) -> list[tuple[str, Path]]:
    """Each place where a file that the run read may be, with what to call it."""
    return [
        (f"the run's {key}", start / Path(file).expanduser())
        for key, file in input_files(run.config).items()
        for start in (Path(), Path(run.manifest.working_folder))
    ]


def input_files(config: dict[str, Any]) -> dict[str, str]:
    """By key, the user's files that a run reads."""
    paths = {key: block.get(last) for key, (block, last) in _places_of_files(config).items()}
    return {key: path for key, path in paths.items() if path is not None and not path.startswith(BUILTIN_PREFIX)}


def with_files(config: dict[str, Any], files: Mapping[str, str]) -> dict[str, Any]:
    """A copy of the config that names these files in place of its `input_files`."""
    config = copy.deepcopy(config)
    for key, (block, last) in _places_of_files(config).items():
        if key in files:
            block[last] = files[key]
    return config


def _places_of_files(config: dict[str, Any]) -> dict[str, tuple[dict[str, Any], str]]:
    places = {f"{group}.path": (config.get(group, {}), "path") for group in ("data", "splits")}
    places["data.test"] = config.get("data", {}), "test"
    return places | {f"learner.{name}.file": (own, "file") for name, own in config.get("learner", {}).items()}
