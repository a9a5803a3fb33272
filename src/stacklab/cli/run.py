"""Evaluate a configuration over its splits, log it to MLflow, and print the verdict.

With -m, do so for every combination of the values listed, and end with a comparison.
`stacklab --help` shows the overrides.
"""

import argparse
import itertools
from typing import TYPE_CHECKING

from stacklab.cli.console import err, out, print_error
from stacklab.core.errors import StacklabError, describe
from stacklab.workflow.arguments import add_job_arguments

if TYPE_CHECKING:
    from stacklab.storage.tables import RunResult
    from stacklab.workflow.jobs import Job
    from stacklab.workflow.running import Resources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)


def main(args: argparse.Namespace) -> int:
    from stacklab.workflow.jobs import Request, prepare_jobs
    from stacklab.workflow.running import Resources

    jobs = prepare_jobs(Request(args.overrides, args.multirun, args.config_dir, args.tracking_uri))
    for description in dict.fromkeys(job.experiment.dataset.description for job in jobs):
        out.print(description)
    with Resources() as resources:
        if args.multirun:
            status = _sweep(jobs, resources)
        else:
            run_and_print(jobs[0], resources)
            status = 0
    out.print(f"\nOpen the results: {jobs[0].location.ui_hint}")
    return status


def run_and_print(job: "Job", resources: "Resources") -> "RunResult":
    from stacklab.report.terminal import print_result
    from stacklab.stats.numbers import counted
    from stacklab.workflow.progress import ProgressBar
    from stacklab.workflow.running import run_job

    with ProgressBar(err, job.experiment.budget) as progress:
        result = run_job(job, resources, progress)
    out.print()
    print_result(result, out)
    fitted = counted(result.manifest.member_fits, "work unit")
    out.print(f"Run {result.run_id[:8]}: {fitted} fitted, {result.manifest.cache_hits:,} from the cache.")
    return result


def _sweep(jobs: "list[Job]", resources: "Resources") -> int:
    from stacklab.report.comparison_terminal import print_comparison
    from stacklab.stats.comparison import build_comparison
    from stacklab.workflow.running import run_sweep

    numbers = itertools.count(1)

    def run_one(job: "Job") -> "RunResult":
        err.print(f"\nJob {next(numbers)} of {len(jobs)}: {job.name}")
        try:
            return run_and_print(job, resources)
        except Exception as error:
            print_error(describe(error))
            raise

    results, failures = run_sweep(jobs, run_one)
    if len(results) > 1:
        out.print()
        try:
            print_comparison(build_comparison(results), out)
        except StacklabError as error:  # The runs are sound, though they cannot be compared.
            out.print(f"No comparison: {error}")
    if failures:
        out.print(f"\n{failures}")
    return 1 if failures else 0
