"""`stacklab.run`."""

import argparse
from collections.abc import Sequence

from rich.console import Console

from stacklab.errors import StacklabError, describe
from stacklab.results.tables import RunResult
from stacklab.tracking.location import without_credentials
from stacklab.workflow.arguments import add_job_arguments, add_store_argument
from stacklab.workflow.jobs import Request, prepare_jobs
from stacklab.workflow.progress import ProgressBar
from stacklab.workflow.running import Resources, run_job


def run(arguments: Sequence[str] = ()) -> RunResult | list[RunResult]:
    """Do what `stacklab run` does with these arguments, and return the result; with `-m`, a list of results.

    A result has `run_id` and a DataFrame for each result table, such as `scores` and `summary`. If jobs of a sweep
    fail, the others are still run and logged, and then an error names the failed ones.
    """
    request = _request(arguments)
    results, failed = [], []
    with Resources() as resources:
        for job in prepare_jobs(request):
            try:
                with ProgressBar(Console(stderr=True)) as progress:
                    results.append(run_job(job, resources, progress))
            except Exception as error:
                if not request.sweep:
                    raise
                failed.append(f"{job.name}: {without_credentials(describe(error))}")
    if failed:
        raise StacklabError("\n".join([f"{len(failed)} of {len(failed) + len(results)} jobs failed.", *failed]))
    return results if request.sweep else results[0]


def _request(arguments: Sequence[str]) -> Request:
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
    return Request(args.overrides, args.multirun, args.config_dir, args.tracking_uri)
