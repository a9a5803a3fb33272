"""Run a logged config again, without the cache, and say whether the scores match.

It takes a run, a folder that `stacklab export` wrote, or a whole experiment. Each is logged as a new run.
A config can name any class, so rerun only from stores and folders that you trust.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from stacklab.cli.comparison_arguments import finished_runs
from stacklab.cli.console import out
from stacklab.cli.run import run_and_print
from stacklab.core.errors import StacklabError
from stacklab.tracking.location import Location, locate

if TYPE_CHECKING:
    from stacklab.commands.rerunning import Agreement
    from stacklab.storage.tables import RunResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", metavar="RUN", help="a run's id or name, `latest`, or an exported folder")
    parser.add_argument("overrides", nargs="*", default=[], metavar="KEY=VALUE", help="such as data.path=moved.csv")
    parser.add_argument("--experiment", metavar="MLFLOW_EXPERIMENT", help="every finished run of this experiment")
    parser.add_argument("--check", action="store_true", help="exit with status 1 if the scores differ")


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.rerunning import agreement, rerun_job
    from stacklab.commands.running import Resources

    location, overrides = locate(args.tracking_uri), args.overrides
    if args.experiment is not None and args.run is not None and "=" in args.run:
        args.run, overrides = None, [args.run, *overrides]
    if (args.experiment is None) == (args.run is None):
        raise StacklabError("Name one thing to run again: a run, an exported folder, or --experiment NAME.")
    originals = _originals(args.run, args.experiment, location, overrides)
    jobs, matches = [rerun_job(original, location, overrides) for original in originals], 0
    with Resources() as resources:
        for original, job in zip(originals, jobs, strict=True):
            out.print(job.experiment.dataset.description)
            _print_agreement(found := agreement(original, run_and_print(job, resources)))
            matches += found.scores_match
    if len(jobs) > 1:
        out.print(f"\nRuns whose scores match: {matches} of {len(jobs)}.")
    return 1 if args.check and matches < len(jobs) else 0


def _originals(
    reference: str | None, experiment: str | None, location: Location, overrides: list[str]
) -> "list[RunResult]":
    from stacklab.commands.rerunning import is_rerun
    from stacklab.storage.exports import is_export
    from stacklab.tracking.runs import find_run, load_result
    from stacklab.tracking.store import open_store

    if reference is not None and is_export(reference, must_be=location.is_missing):
        from stacklab.commands.exporting import exported_runs

        return exported_runs(Path(reference).expanduser(), overrides)
    store = open_store(location, create=False)
    if reference is not None:
        return [load_result(store, find_run(store, reference), with_predictions=False)]
    runs = finished_runs(store, str(experiment))
    firsts = [run for run in runs if not is_rerun(run.name)] or runs
    return [load_result(store, run.run_id, with_predictions=False) for run in firsts]


def _print_agreement(found: "Agreement") -> None:
    from stacklab.report.console import print_line

    out.print()
    print_line(out, found.sentence, "bold green" if found.scores_match else "bold red")
    if found.changes:
        out.print("They match although this changed:" if found.scores_match else "What changed:")
    elif not found.scores_match:
        out.print("No recorded change explains it. Look for an estimator that ignores its seed, or another processor.")
    for change in found.changes:
        print_line(out, f"  {change}")
