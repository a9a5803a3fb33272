"""Run published experiments, and print each source's figure or claim beside ours.

With no name, all are run. The exit status is 1 if a published figure is missed. A claim that has only a direction
is reported as it comes out, and does not change the status. The runs go to the MLflow experiment `reproduce`.
Overrides that cannot change a result may follow the names: n_jobs, cache, executor and tracking.
"""

import argparse
from typing import TYPE_CHECKING

from stacklab.cli.console import err, out
from stacklab.core.errors import StacklabError

if TYPE_CHECKING:
    from stacklab.commands.jobs import Job
    from stacklab.commands.reproductions import Finding, Reproduction
    from stacklab.commands.running import Resources
    from stacklab.storage.tables import RunResult

_HARMLESS_KEYS = ("n_jobs", "cache", "executor", "tracking")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="such as solari_ex1 or breiman_1996")


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.reproductions import read_reproduction, reproduction_names
    from stacklab.commands.running import Resources

    overrides = _harmless([word for word in args.names if "=" in word])
    names = [word for word in args.names if "=" not in word] or reproduction_names()
    reproductions = {name: read_reproduction(name) for name in names}
    jobs = {name: _jobs(name, found, overrides, args.tracking_uri) for name, found in reproductions.items()}
    figures: list[Finding] = []
    directions: list[Finding] = []
    with Resources() as resources:
        for name, reproduction in reproductions.items():
            results = {label: _run(job, resources) for label, job in jobs[name].items()}
            own_figures = [check.judge(results) for check in (*reproduction.figures, *reproduction.effects)]
            own_directions = [check.judge(results) for check in reproduction.directions]
            _print_findings(name, reproduction, own_figures + own_directions)
            figures += own_figures
            directions += own_directions
    for title, findings in (("Published figures matched", figures), ("Directions that came out", directions)):
        if findings:
            out.print(f"{title}: {sum(finding.agrees for finding in findings)} of {len(findings)}.")
    return 0 if all(finding.agrees for finding in figures) else 1


def _harmless(overrides: list[str]) -> list[str]:
    for override in overrides:
        key = override.partition("=")[0]
        if key.partition(".")[0] not in _HARMLESS_KEYS:
            raise StacklabError(
                f"reproduce runs each experiment as it stands, so it takes no {key}. "
                f"To vary one, use `stacklab experiment=NAME {key}=...`."
            )
    return overrides


def _jobs(name: str, reproduction: "Reproduction", overrides: list[str], uri: str | None) -> "dict[str, Job]":
    from stacklab.commands.jobs import Request, prepare_jobs

    return {
        label: prepare_jobs(
            Request([f"experiment={name}", *own, "tracking.experiment=reproduce", *overrides], tracking_uri=uri)
        )[0]
        for label, own in reproduction.sweep.items()
    }


def _run(job: "Job", resources: "Resources") -> "RunResult":
    from stacklab.commands.progress import ProgressBar
    from stacklab.commands.running import run_job

    err.print(f"Running {job.name}")
    with ProgressBar(err) as progress:
        return run_job(job, resources, progress)


def _print_findings(name: str, reproduction: "Reproduction", findings: "list[Finding]") -> None:
    from stacklab.report.console import print_line, print_table
    from stacklab.report.table import TextTable

    print_line(out, f"{name}: {reproduction.source}", "bold")
    print_line(out, reproduction.claim)
    rows = [[found.what, found.expected, found.obtained, "yes" if found.agrees else "NO"] for found in findings]
    print_table(out, TextTable(["", "expected", "obtained", "agrees"], rows))
    out.print()
