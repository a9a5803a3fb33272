"""A sweep's jobs under one of Hydra's launcher plugins. Each logs its own run, and this process reads them back."""

import os
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.types import HydraContext, RunMode
from joblib import cpu_count, effective_n_jobs

from stacklab.commands.jobs import Job, Request, prepare_jobs
from stacklab.commands.progress import ProgressBar
from stacklab.commands.running import Resources, run_job
from stacklab.config.hydra_files import SHIPPED_ONLY, Config, hydra_on
from stacklab.config.hydra_keys import resolved_hydra_keys
from stacklab.config.overrides import escape
from stacklab.core.errors import StacklabError, StacklabWarning, describe, warn
from stacklab.experiment.planning import Planner
from stacklab.report.console import LastingConsole
from stacklab.report.numbers import counted
from stacklab.storage.tables import RunResult
from stacklab.tracking.location import without_credentials

_PRIMARY = "stacklab_launch"
_OWN_LOGGING_STAYS = ["hydra/job_logging=none", "hydra/hydra_logging=none"]


@dataclass(frozen=True)
class _Order:
    """A checked job, in a form that can be sent to another process."""

    config: Config
    uri: str
    folder: Path
    output: Path | None
    command: str
    notices: list[str]
    swept: dict[str, str]


@dataclass(frozen=True)
class _Outcome:
    run_id: str = ""
    error: str = ""


@dataclass(frozen=True)
class _Task:
    """What the launcher calls, in another process or on another machine."""

    orders: list[_Order]

    def __call__(self, config: Any) -> _Outcome:
        order = self.orders[config.job]
        try:
            os.chdir(order.folder)  # A launcher's workers may outlive the folder that they started in.
            with warnings.catch_warnings(action="ignore", category=StacklabWarning), Resources() as resources:
                [job] = prepare_jobs(Request([], tracking_uri=order.uri, logged=order.config))
                job = replace(job, output=order.output, command=order.command, notices=order.notices, swept=order.swept)
                with ProgressBar(LastingConsole(stderr=True, force_terminal=False), job.experiment.budget) as progress:
                    return _Outcome(run_job(job, resources, progress).run_id)
        except Exception as error:  # One failed job must not stop the others.
            return _Outcome(error=without_credentials(describe(error)))


def launched(jobs: list[Job], request: Request, resources: Resources) -> Callable[[Job], RunResult] | None:
    """Run all the jobs under the request's launcher. Return None if it has none.

    Otherwise, return a function that gives a job's result or raises its error.
    """
    if (launcher := request.expanded.launcher) is None:
        return None
    from stacklab.tracking.runs import load_result

    for job in jobs:  # Check each store before any job waits in a queue.
        resources.store(job.location)
    outcomes: dict[int, _Outcome] = {}
    for wave in _waves(jobs):
        outcomes |= dict(zip(map(id, wave), _launch(wave, launcher), strict=True))

    def fetch(job: Job) -> RunResult:
        if (outcome := outcomes[id(job)]).error:
            raise StacklabError(outcome.error)
        result = load_result(resources.store(job.location), outcome.run_id)
        for notice in result.manifest.warnings[len(job.notices) :]:
            warn(notice)
        return result

    return fetch


def _waves(jobs: list[Job]) -> list[list[Job]]:
    """Divide the jobs into two batches. A job waits for the second if it can reuse an earlier job's fits."""
    planner, first, second = Planner(len(jobs)), list[Job](), list[Job]()
    for job in jobs:
        counts = planner.plan(job.experiment, job.cache).counts.values()
        (second if any(count["earlier"] for count in counts) else first).append(job)
    return [wave for wave in (first, second) if wave]


def _launch(jobs: list[Job], launcher: Config) -> list[_Outcome]:
    (parent := jobs[0].location.folder / "launches").mkdir(parents=True, exist_ok=True)
    logs = Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d_%H-%M-%S_"), dir=parent))
    name = launcher["_target_"].rpartition(".")[2]
    LastingConsole(stderr=True).print(
        f"{name}: {counted(len(jobs), 'job')}, with any logs in {logs}", markup=False, soft_wrap=True
    )
    place = {"sweep": {"dir": escape(str(logs))}, "job": {}, "runtime": {"cwd": escape(str(Path.cwd())), "choices": {}}}
    launcher = resolved_hydra_keys(place | {"launcher": launcher}, jobs[0].experiment.config())["launcher"]
    task = _Task([_order(job, _cores_for_each(len(jobs), launcher)) for job in jobs])
    ConfigStore.instance().store(
        _PRIMARY, {"job": 0, "hydra": {"sweep": {"dir": escape(str(logs))}, "output_subdir": None}}
    )
    with hydra_on(SHIPPED_ONLY) as hydra:
        config = hydra.compose_config(_PRIMARY, _OWN_LOGGING_STAYS, RunMode.MULTIRUN)
        config.hydra.launcher = escape(launcher)
        no_callbacks: Any = Callback()  # The base class has every hook, and they do nothing.
        context = HydraContext(hydra.config_loader, no_callbacks)
        try:
            plugin = Plugins.instance().instantiate_launcher(context, task, config)
            returns = plugin.launch([[f"job={number}"] for number in range(len(jobs))], initial_job_idx=0)
            return [each.return_value for each in returns]
        except Exception as error:  # Each plugin has errors of its own.
            raise StacklabError(
                f"{name} failed: {without_credentials(describe(error))} "
                "Runs that finish are in the store, and the same command continues from the cache."
            ) from None
        finally:
            if any(job.location.uri != without_credentials(job.location.uri) for job in jobs):
                for file in logs.rglob("*.pkl"):  # submitit leaves each order on the disk.
                    file.unlink()


def _order(job: Job, cores: int | None) -> _Order:
    config = job.experiment.config()
    config |= {"n_jobs": config["n_jobs"] or cores, "output": None, "tracking": config["tracking"] | {"uri": None}}
    return _Order(config, job.location.uri, Path.cwd(), job.output, job.command, job.notices, job.swept)


def _cores_for_each(jobs: int, launcher: Config) -> int | None:
    """The cores for each job. Local jobs share this machine's cores, and a Slurm job uses those that it is given."""
    if wrong := [key for key in ("n_jobs", "cpus_per_task") if not isinstance(launcher.get(key), int | None)]:
        raise StacklabError(f"hydra.launcher.{wrong[0]} must be a whole number, and is '{launcher[wrong[0]]}'.")
    if launcher.get("cpus_per_task") or "Slurm" in launcher["_target_"]:
        return launcher.get("cpus_per_task")
    return max(1, cpu_count() // min(jobs, effective_n_jobs(launcher.get("n_jobs", jobs))))
