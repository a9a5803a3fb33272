"""Rebuilding the job of a run that is in the store."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stacklab.core.errors import StacklabError
from stacklab.storage.tables import RunResult
from stacklab.tracking.location import Location
from stacklab.workflow.jobs import Job, Request, allow_imports_from, prepare_jobs

_GROUPS_WITH_A_FILE = ("data", "splits")


def rebuild_job(run: RunResult, location: Location, overrides: Sequence[str]) -> Job:
    """The run's job, with no cache and no `output`, on the store that it was found in.

    Its files and the user's modules are looked for from here, and then from where the run was started.
    """
    started_in = Path(run.manifest.working_folder).absolute()
    allow_imports_from(Path.cwd())
    allow_imports_from(started_in)
    config: dict[str, Any] = copy.deepcopy(run.config) | {"cache": False, "output": None}
    config["tracking"]["uri"] = None
    if "budget" in map(override_key, overrides):
        config["amounts"] = None
    for group in _GROUPS_WITH_A_FILE:
        if not {group, f"{group}.path"} & {override_key(text) for text in overrides}:
            _find_file(config[group], f"{group}.path", started_in)
    for name, definition in config["learner"].items():
        if not {f"learner.{name}", f"learner.{name}.file"} & {override_key(text) for text in overrides}:
            _find_file(definition, f"learner.{name}.file", started_in)
    [job] = prepare_jobs(Request(overrides, tracking_uri=location.uri, logged=config))
    return job


def override_key(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def _find_file(block: dict[str, Any], key: str, started_in: Path) -> None:
    if (logged := block.get(last := key.rpartition(".")[2])) is None:
        return
    path = Path(logged).expanduser()
    if path.is_file():
        return
    if not (started_in / path).is_file():
        raise StacklabError(
            f"The run read '{logged}', which is neither here nor where the run was started. "
            f"Add {key}=FILE to say where it is now."
        )
    block[last] = str(started_in / path)
