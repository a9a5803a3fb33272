"""Running one job and logging it."""

import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from stacklab.commands.jobs import Job
from stacklab.core.errors import describe
from stacklab.execution.cache import Cache
from stacklab.execution.executors import Executor, LocalExecutor
from stacklab.execution.unit_runner import Progress, UnitRunner
from stacklab.experiment.runner import run_experiment
from stacklab.experiment.settings import Settings
from stacklab.experiment.tables import SplitResult
from stacklab.report.markup import markdown_text
from stacklab.report.verdict import outcome
from stacklab.stacking.layers import FirstStage
from stacklab.stacking.units import Unit
from stacklab.storage.results import REPORT, copy_result, write_result
from stacklab.storage.tables import RunResult
from stacklab.tracking.location import Location, without_credentials

if TYPE_CHECKING:
    from stacklab.tracking.recording import Recording
    from stacklab.tracking.store import Store


class Resources(ExitStack):
    """The workers and stores that the jobs of one command share."""

    def __init__(self) -> None:
        super().__init__()
        self._executors: dict[str, Executor] = {}
        self._stores: dict[Location, Store] = {}

    def __enter__(self) -> Self:
        return self

    def executor(self, settings: Settings) -> Executor:
        key = repr((settings.executor, settings.n_jobs))
        if key not in self._executors:
            self._executors[key] = _new_executor(settings)
            self.callback(self._executors[key].close)
        return self._executors[key]

    def unit_runner(self, settings: Settings, cache: Cache | None, progress: Progress) -> UnitRunner:
        return UnitRunner(self.executor(settings), cache, progress)

    def store(self, location: Location) -> "Store":
        from stacklab.tracking.store import open_store

        if location not in self._stores:
            self._stores[location] = open_store(location)
        return self._stores[location]


class _RunStarter:
    """Passes progress on, and starts the MLflow run once the workers are busy.

    Importing MLflow takes seconds, which the workers can use for fitting.
    """

    def __init__(self, job: Job, resources: Resources, stack: ExitStack, progress: Progress) -> None:
        self._job, self._resources, self._stack, self._progress = job, resources, stack, progress
        self._recording: Recording | None = None
        self._started = time.time()
        self._metric = f"{'test' if len(job.experiment.splits[0].test) else 'cv'}_{job.experiment.metric.name}"

    def expect(self, units: list[Unit], seconds: list[float], workers: int) -> None:
        self._progress.expect(units, seconds, workers)
        self.start()

    def advance(self, position: int) -> None:
        self._progress.advance(position)

    def show_split(self, number: int, result: SplitResult) -> None:
        self.start().log_split(number, result.records["scores"], self._job.experiment.headline, self._metric)

    def start(self) -> "Recording":
        from stacklab.tracking.recording import opening_tags, recording

        if self._recording is None:
            experiment, store = self._job.experiment, self._resources.store(self._job.location)
            group = str(experiment.settings.tracking.experiment)
            tags = opening_tags(self._metric, self._job.swept)
            run = recording(store, group, self._job.name, experiment.config(), self._started, tags)
            self._recording = self._stack.enter_context(run)
        return self._recording


def run_job(
    job: Job, resources: Resources, progress: Progress, on_stage: Callable[[FirstStage], None] | None = None
) -> RunResult:
    """Run the job, log it, and copy its files to `output` if that is set. `on_stage` gets each split's members."""
    with ExitStack() as scratch:
        with ExitStack() as open_run:
            starter = _RunStarter(job, resources, open_run, progress)
            if not job.location.is_local:
                starter.start()  # Check that the server answers before any fitting.
            fitter = resources.unit_runner(job.experiment.settings, job.cache, starter)
            result = run_experiment(job.experiment, fitter, job.notices, starter.show_split, on_stage)
            recording = starter.start()
            result = replace(result, run_id=recording.run_id, manifest=replace(result.manifest, command=job.command))
            result = replace(result, rerun_command=job.location.rerun_command(result.run_id))
            folder = Path(scratch.enter_context(tempfile.TemporaryDirectory(prefix="stacklab-")))
            _write_files(result, folder)
            recording.log_result(
                result, folder, job.experiment.dataset, markdown_text(outcome(result)), job.data_digest
            )
        if job.output is not None:  # The run is logged by now, so a failed copy cannot lose it.
            copy_result(folder, job.output)
    return result


def run_sweep(jobs: list[Job], run_one: Callable[[Job], RunResult]) -> tuple[list[RunResult], str | None]:
    """The results of the jobs that succeeded, and a summary of those that failed, if any did."""
    results, failed = [], []
    for job in jobs:
        try:
            results.append(run_one(job))
        except Exception as error:  # One failed job must not stop the others.
            failed.append(f"  {job.name}: {without_credentials(describe(error))}")
    return results, "\n".join([f"{len(failed)} of {len(jobs)} jobs failed:", *failed]) if failed else None


def _new_executor(settings: Settings) -> Executor:
    if settings.executor.kind == "local":
        return LocalExecutor(settings.n_jobs)
    from stacklab.execution.dask_executor import DaskExecutor

    return DaskExecutor(settings.executor.address, settings.n_jobs)


def _write_files(result: RunResult, folder: Path) -> None:
    from stacklab.report.page import render_report

    write_result(result, folder)
    (folder / REPORT).write_text(render_report(result), "utf-8")
