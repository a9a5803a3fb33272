"""Turning a command's overrides into jobs, every one of them checked before the first starts."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from stacklab.commands.inputs import input_files
from stacklab.commands.targets import with_one_target_each
from stacklab.config.compose import compose
from stacklab.config.effect import warn_about_idle
from stacklab.config.hydra_files import UserFiles
from stacklab.config.hydra_keys import Sweep, sweep_of
from stacklab.config.overrides import Override
from stacklab.core.errors import StacklabError, collected_warnings, warn
from stacklab.data.dataset import Dataset
from stacklab.data.load import load_dataset
from stacklab.execution.cache import Cache
from stacklab.execution.code import forget_edited_modules
from stacklab.experiment.experiment import Experiment, prepare
from stacklab.experiment.settings import Settings
from stacklab.storage.ownership import file_digest, would_overwrite
from stacklab.storage.result_copies import result_folder
from stacklab.storage.results import result_file_names
from stacklab.tracking.location import Location, locate, without_credentials

_NOT_IN_NAMES = ("name", "output", "tracking", "n_jobs", "cache", "executor")
_LONGEST_WHOLE_NAME = 50
"""MLflow's table cuts off a name that is much longer."""
Datasets = dict[str, tuple[Dataset, list[str]]]
"""The datasets that have been read so far, each with its warnings."""


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    overrides: Sequence[str]
    sweep: bool = False
    config_dir: str | None = None
    tracking_uri: str | None = None
    logged: dict[str, Any] | None = None
    """A run's config, to start from in place of the files."""
    config_path: str | None = None
    config_name: str | None = None

    @classmethod
    def of(cls, args: argparse.Namespace) -> "Request":
        """Build a request from the arguments of `add_job_arguments` and `add_store_argument`."""
        own = {"config_path": args.config_path, "config_name": args.config_name}
        return cls(args.overrides, args.multirun, args.config_dir, args.tracking_uri, **own)

    @cached_property
    def files(self) -> UserFiles:
        return UserFiles.find(self.config_dir, self.config_path, self.config_name)

    @cached_property
    def expanded(self) -> Sweep:
        sweep = sweep_of(self.overrides, self.sweep, self.files)
        # A logged config has one target, whatever its name looks like.
        return sweep if self.logged else with_one_target_each(sweep, self.files)

    def command(self, overrides: list[Override]) -> str:
        """The command that runs one of the jobs by itself. It is empty for a logged config."""
        flags = {"--config-dir": self.config_dir, "--config-path": self.config_path, "--config-name": self.config_name}
        words = [word for flag, value in flags.items() if value for word in (flag, value)]
        words += [f"--tracking-uri={self.tracking_uri}"] if self.tracking_uri else []
        implied = {override.key for override in overrides if override.is_implied}
        overrides = [override for override in overrides if override.is_implied or override.key not in implied]
        if self.expanded.is_multirun:  # Alone, a job would write its files among the folders of the sweep.
            overrides = [override for override in overrides if override.key != "output"]
            words += ["hydra.mode=RUN", "output=null"] if self.files.folder else []
        words += [override.text for override in overrides]
        return "" if self.logged else shlex.join(["stacklab", *map(without_credentials, words)])

    @cached_property
    def swept_keys(self) -> set[str]:
        """The keys in which the jobs differ."""
        jobs = [{each.key: each.text for each in job if not each.is_implied} for job in self.expanded.jobs]
        return {key for key in set().union(*jobs) if len({job.get(key) for job in jobs}) > 1}


@dataclass(frozen=True)
class Job:
    """One run, checked and ready to start."""

    experiment: Experiment
    location: Location
    output: Path | None
    notices: list[str]
    """The warnings about its data and settings."""
    command: str = ""
    data_digest: str = ""
    """The digest of the data file's bytes at the time when it was read."""
    swept: dict[str, str] = field(default_factory=dict)
    """Its value, as typed, of each key in which the jobs of its sweep differ."""

    @property
    def name(self) -> str:
        return str(self.experiment.settings.name)

    @property
    def cache(self) -> Cache | None:
        """It holds no models, so a job that keeps its models cannot use it."""
        is_used = self.experiment.settings.cache and not self.experiment.spec.keep_models
        return Cache(self.location.cache) if is_used else None


def prepare_jobs(request: Request, *, to_run: bool = True) -> list[Job]:
    """Jobs that are not `to_run` get no digest of their data file, since a large file takes a while."""
    allow_imports_from(Path.cwd())
    forget_edited_modules()
    expanded = request.expanded.jobs
    datasets, digest_of = Datasets(), cache(_digest)
    jobs = []
    for number, overrides in enumerate(expanded):
        try:
            with collected_warnings() as notices:
                settings = compose(
                    overrides, request.files, request.logged, lambda so_far: _dataset(so_far, datasets), number
                )
                dataset, location = _dataset(settings, datasets), _location(settings, overrides, request.tracking_uri)
                name = _name(settings, overrides, request.swept_keys, dataset)
                experiment = prepare(_named(settings, name, location), dataset)
                warn_about_idle(overrides, experiment)
        except StacklabError as error:
            where = f"In the job {_typed(overrides)}: " if len(expanded) > 1 else ""
            raise StacklabError(f"{where}{error}") from error
        output = _output_folder(experiment, location, str(number) if request.expanded.is_multirun else "")
        swept = {each.key: _typed([each]).partition("=")[2] for each in overrides if each.key in request.swept_keys}
        command, digest = request.command(overrides), digest_of(settings.data.path if to_run else None)
        jobs.append(Job(experiment, location, output, notices, command, digest, swept))
    _check_inputs_stay(jobs)
    _warn_once(jobs)
    return jobs


def _warn_once(jobs: list[Job]) -> None:
    """Give each warning once. If it applies to only some of the datasets, name them."""
    every = {job.experiment.dataset.name for job in jobs}
    for notice in dict.fromkeys(notice for job in jobs for notice in job.notices):
        names = dict.fromkeys(job.experiment.dataset.name for job in jobs if notice in job.notices)
        warn(notice if names.keys() == every else f"{', '.join(names)}: {notice}")


def settings_and_data(request: Request) -> tuple[Settings, Dataset]:
    """The settings and the dataset of a single job. Its learners are not built."""
    if len(request.expanded.jobs) > 1:
        raise StacklabError(
            "This is for one run, and the config is a sweep or has several targets. "
            "Add hydra.mode=RUN, and the values to use."
        )
    [overrides], datasets = request.expanded.jobs, Datasets()
    settings = compose(overrides, request.files, request.logged, lambda so_far: _dataset(so_far, datasets))
    return settings, _dataset(settings, datasets)


def allow_imports_from(folder: Path) -> None:
    """Add a folder to Python's path, which a console script does not do for the working folder.

    It goes last, so that no file there hides a library.
    """
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def _dataset(settings: Settings, loaded: Datasets) -> Dataset:
    """Jobs that share their data share one copy of it, and each gets its warnings."""
    key = repr((settings.data, settings.data.simulation and settings.seed))
    if key not in loaded:
        with collected_warnings() as notices:
            dataset = load_dataset(settings.data, settings.seed)
        loaded[key] = (dataset, notices)
    for notice in loaded[key][1]:
        warn(notice)
    return loaded[key][0]


def _digest(path: str | None) -> str:
    return "" if path is None else file_digest(Path(path).expanduser())


def _name(settings: Settings, overrides: list[Override], swept: set[str], dataset: Dataset) -> str:
    """The overrides as they were typed. In a long name the swept ones come first, so that they are not cut off."""
    telling = [override for override in overrides if override.key.partition(".")[0] not in _NOT_IN_NAMES]
    has_other_targets = any(override.is_implied for override in telling)
    words = [(override.key, _typed([override])) for override in telling if not override.is_implied]
    if settings.data.path is not None:  # The dataset's name says it in fewer words.
        obvious = ("data", "data.path") if has_other_targets else ("data", "data.path", "data.target")
        words = [("data.path", dataset.name), *((key, text) for key, text in words if key not in obvious)]
    if len(" ".join(text for _, text in words)) > _LONGEST_WHOLE_NAME:
        first = {key: text for key, text in words if key in swept}
        words = [*first.items(), *(word for word in words if word[0] not in swept)]
    return " ".join(text for _, text in words).strip() or dataset.name


def _named(settings: Settings, name: str, location: Location) -> Settings:
    uri = settings.tracking.uri and without_credentials(settings.tracking.uri)
    experiment = settings.tracking.experiment or _default_experiment(location)
    tracking = settings.tracking.model_copy(update={"uri": uri, "experiment": experiment})
    return settings.model_copy(update={"name": settings.name or name, "tracking": tracking})


def _default_experiment(location: Location) -> str:
    """The MLflow experiment that the environment names. As in MLflow, an id wins over a name."""
    if experiment_id := os.environ.get("MLFLOW_EXPERIMENT_ID"):
        from stacklab.tracking.experiments import name_of_experiment  # MLflow takes seconds to import.

        return name_of_experiment(experiment_id, location)
    return os.environ.get("MLFLOW_EXPERIMENT_NAME") or "stacklab"


def _typed(overrides: list[Override]) -> str:
    return without_credentials(" ".join(override.text for override in overrides))


def _location(settings: Settings, overrides: list[Override], flag: str | None) -> Location:
    """The job's store. One that is named on the command line wins over one that is named in a file."""
    is_typed = any(override.key == "tracking.uri" for override in overrides)
    return locate(settings.tracking.uri if is_typed else flag or settings.tracking.uri)


def _output_folder(experiment: Experiment, location: Location, subfolder: str) -> Path | None:
    """The folder for `output`. It is checked before any fitting, so that a file in the way wastes no time."""
    if (output := experiment.settings.output) is None:
        return None
    folder = Path(output).expanduser() / subfolder
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise StacklabError(f"output: '{output}' must be a folder, but a file is in its way.")
    if not os.access(nearest, os.W_OK):
        raise StacklabError(f"output: there is no permission to write in '{nearest}'.")
    if location.holds(folder):
        raise StacklabError(f"output: '{output}' is among the store's own files. Choose another folder.")
    if theirs := result_folder(folder).in_the_way(result_file_names(split.name for split in experiment.splits)):
        raise would_overwrite("result", theirs[0])
    return folder


def _check_inputs_stay(jobs: list[Job]) -> None:
    """Refuse an `output` that would replace an input, such as the out-of-fold matrix of an earlier result."""
    inputs = {
        Path(file).expanduser().resolve() for job in jobs for file in input_files(job.experiment.config()).values()
    }
    for folder in (job.output for job in jobs if job.output is not None):
        if read := [name for name in result_folder(folder).own_files() if (folder / name).resolve() in inputs]:
            raise StacklabError(f"output: the result would replace '{folder / read[0]}', which the run reads.")
