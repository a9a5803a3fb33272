"""Evaluate a configuration over its splits, log it to MLflow, and print the verdict.

With -m, do so for every combination of the values listed, and end with a comparison.
`stacklab --help` shows the overrides.
"""

import argparse
import itertools
from typing import TYPE_CHECKING

from stacklab.cli.console import err, out, print_error
from stacklab.commands.arguments import add_job_arguments
from stacklab.core.errors import StacklabError, describe

if TYPE_CHECKING:
    from stacklab.commands.jobs import Job, Request
    from stacklab.commands.running import Resources
    from stacklab.storage.tables import RunResult


_INFO_TOPICS = ("plugins", "searchpath", "defaults-tree", "defaults", "config")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)
    parser.add_argument("--cfg", "-c", choices=("job", "hydra", "all"), help="print the config, and run nothing")
    parser.add_argument("--resolve", action="store_true", help="with --cfg: fill in every ${...}")
    parser.add_argument("--package", "-p", metavar="KEY", help="with --cfg: only this part, such as learner.svm")
    parser.add_argument("--info", "-i", nargs="?", const="all", choices=("all", *_INFO_TOPICS), help="Hydra's details")


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.jobs import Request, prepare_jobs
    from stacklab.commands.running import Resources

    request = Request.of(args)
    if args.cfg or args.info:
        _show_config(request, args)
        return 0
    if args.resolve or args.package:
        raise StacklabError("--resolve and --package go with --cfg job.")
    jobs = prepare_jobs(request)
    for description in dict.fromkeys(job.experiment.dataset.description for job in jobs):
        out.print(description)
    with Resources() as resources:
        if request.expanded.is_multirun:
            status = _sweep(jobs, request, resources)
        else:
            run_and_print(jobs[0], resources)
            status = 0
        out.print(f"\nOpen the results: {_way_to_the_results(jobs[0], resources)}", soft_wrap=True)
    return status


def _way_to_the_results(job: "Job", resources: "Resources") -> str:
    """The command that opens the UI, or for a server the link to the experiment's table of scores."""
    if not job.location.is_server:
        return job.location.command("ui")
    from stacklab.tracking.ui import runs_page

    try:
        return job.location.display + runs_page(
            resources.store(job.location), job.experiment.settings.tracking.experiment
        )
    except StacklabError:  # The jobs have said what is wrong with the server.
        return job.location.display


def run_and_print(job: "Job", resources: "Resources") -> "RunResult":
    from stacklab.commands.progress import ProgressBar
    from stacklab.commands.running import run_job

    with ProgressBar(err, job.experiment.budget) as progress:
        result = run_job(job, resources, progress)
    return _printed(result)


def _printed(result: "RunResult") -> "RunResult":
    from stacklab.report.numbers import counted
    from stacklab.report.terminal import print_result

    out.print()
    print_result(result, out)
    fits = counted(result.manifest.member_fits, "fit")
    out.print(f"Run {result.run_id[:8]}: {fits}, and {result.manifest.cache_hits:,} from the cache.")
    return result


def _show_config(request: "Request", args: argparse.Namespace) -> None:
    from stacklab.config.hydra_files import print_info
    from stacklab.config.hydra_keys import split_arguments
    from stacklab.config.showing import config_text, one_job

    ours, hydras = split_arguments(request.overrides)
    for topic in (topic for topic in _INFO_TOPICS[:-1] if args.info in (topic, "all")):
        print_info(topic, request.files.choices(one_job(ours, request.files)), request.files, hydras)
    if args.cfg or args.info in ("config", "all"):
        print(config_text(request.overrides, request.files, args.cfg or "job", args.package, args.resolve), end="")


def _sweep(jobs: "list[Job]", request: "Request", resources: "Resources") -> int:
    from stacklab.commands.launching import launched
    from stacklab.commands.running import run_sweep
    from stacklab.report.comparing import build_comparison
    from stacklab.report.comparison_terminal import print_comparison

    numbers, fetch = itertools.count(1), launched(jobs, request, resources)

    def run_one(job: "Job") -> "RunResult":
        err.print(f"\nJob {next(numbers)} of {len(jobs)}: {job.name}")
        try:
            return _printed(fetch(job)) if fetch else run_and_print(job, resources)
        except Exception as error:
            print_error(describe(error))
            raise

    results, failures = run_sweep(jobs, run_one)
    if len(results) > 1:
        out.print()
        try:
            print_comparison(build_comparison(results), out)
        except StacklabError as error:  # The runs succeeded, although they cannot be compared.
            out.print(f"No comparison: {error}")
    if failures:
        out.print(f"\n{failures}")
    return 1 if failures else 0
