"""Rebuilding the job of a run that is in the store."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stacklab.commands.inputs import input_files, with_files
from stacklab.commands.jobs import Job, Request, allow_imports_from, prepare_jobs
from stacklab.core.errors import StacklabError
from stacklab.storage.tables import RunResult
from stacklab.tracking.location import Location

WHERE_WORK_IS_DONE = ("n_jobs", "executor", "executor.address")


def rebuild_job(run: RunResult, location: Location, overrides: Sequence[str]) -> Job:
    """The run's job, on the store that it was found in."""
    [job] = prepare_jobs(Request(overrides, tracking_uri=location.uri, logged=logged_config(run, overrides)))
    return job


def logged_config(run: RunResult, overrides: Sequence[str]) -> dict[str, Any]:
    """The run's config, with no cache and no `output`.

    Its files and the user's modules are looked for from here, and then from where the run was started.
    """
    started_in = Path(run.manifest.working_folder).absolute()
    allow_imports_from(Path.cwd())
    allow_imports_from(started_in)
    typed = set(map(override_key, overrides))
    files = {key: file for key, file in input_files(run.config).items() if not {key, key.rpartition(".")[0]} & typed}
    config = with_files(run.config, {key: _found(file, key, started_in) for key, file in files.items()})
    config |= {"cache": False, "output": None} | ({"amounts": None} if "budget" in typed else {})
    config["tracking"]["uri"] = None
    return config


def same_stack_job(run: RunResult, location: Location, overrides: Sequence[str], keys: Sequence[str]) -> Job:
    """The job that refits the stack of a run. Only `keys` and the settings for where to work may be overridden."""
    allowed = [*keys, *WHERE_WORK_IS_DONE]
    if refused := [key for key in map(override_key, overrides) if key not in allowed]:
        raise StacklabError(
            f"'{refused[0]}' cannot be set here, because the model has to be the stack that the run scored. "
            f"Start a run with it, and fit that. These can be set: {', '.join(allowed)}."
        )
    if outside := [name for name, definition in run.config["learner"].items() if "file" in definition]:
        raise StacklabError(
            f"This stack cannot predict new rows: '{outside[0]}' is a file of predictions, and the model that made "
            "them is not here. Run it again without that learner, or with the model as a learner's _target_. "
            "Or apply the run's weights.csv where the model is."
        )
    return rebuild_job(run, location, overrides)


def override_key(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def _found(logged: str, key: str, started_in: Path) -> str:
    path = Path(logged).expanduser()
    if path.is_file():
        return logged
    if not (started_in / path).is_file():
        raise StacklabError(
            f"The run read '{logged}', which is neither here nor where the run was started. "
            f"Add {key}=FILE to say where it is now."
        )
    return str(started_in / path)
