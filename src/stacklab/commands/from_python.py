"""`stacklab.run`."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from stacklab.commands.arguments import add_job_arguments, add_store_argument
from stacklab.commands.estimator_objects import with_definitions
from stacklab.commands.jobs import Job, Request, prepare_jobs
from stacklab.commands.launching import launched
from stacklab.commands.notebook import Result, with_frame
from stacklab.commands.progress import ProgressBar
from stacklab.commands.running import Resources, run_job, run_sweep
from stacklab.config.overrides import as_arguments
from stacklab.core.autolog import without_autolog
from stacklab.core.errors import StacklabError
from stacklab.report.console import LastingConsole
from stacklab.storage.tables import RunResult


@without_autolog()
def run(
    overrides: Sequence[str] | Mapping[str, Any] = (),
    data: pd.DataFrame | None = None,
) -> Result | list[Result]:
    """Do what `stacklab run` does with these arguments, and return the result; with `-m`, a list of results.

    `overrides` may also be a dict, such as `{"data.target": "price"}`. `data` takes the place of a file. In a dict,
    `learners` may hold estimators. A result has `verdict`, `run_id`, a DataFrame for each result table, `fit()` and
    `report(path)`. If jobs of a sweep fail, the others are still run and logged, and then an error names
    the failed ones.
    """
    request = _request(overrides)
    if data is not None:
        request = with_frame(request, data)
    jobs = prepare_jobs(request)
    for description in dict.fromkeys(job.experiment.dataset.description for job in jobs):
        print(description, file=sys.stderr)
    with Resources() as resources:

        def run_one(job: Job) -> RunResult:
            with ProgressBar(LastingConsole(stderr=True), job.experiment.budget) as progress:
                return run_job(job, resources, progress)

        if not request.expanded.is_multirun:
            return Result(**vars(run_one(jobs[0])), tracking_uri=jobs[0].location.uri)
        results, failures = run_sweep(jobs, launched(jobs, request, resources) or run_one)
    if failures:
        raise StacklabError(failures)
    return [Result(**vars(result), tracking_uri=job.location.uri) for job, result in zip(jobs, results, strict=True)]


def _request(arguments: Sequence[str] | Mapping[str, Any]) -> Request:
    if isinstance(arguments, Mapping):
        return Request(list(as_arguments(with_definitions(arguments))))
    if isinstance(arguments, str):
        raise StacklabError(f"run() takes a list of arguments, such as {arguments.split()}.")
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    add_job_arguments(parser)
    add_store_argument(parser)
    try:
        args, unknown = parser.parse_known_intermixed_args([str(argument) for argument in arguments])
    except argparse.ArgumentError as error:
        raise StacklabError(str(error)) from None
    if unknown:
        raise StacklabError(f"Unknown argument '{unknown[0]}'.")
    return Request.of(args)
