"""Compare runs: by paired tests where they share data and splits, and by ranks across datasets.

Name the runs, or an MLflow experiment, or both. With neither, the newest run's experiment is compared.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from stacklab.cli.console import err, out
from stacklab.core.errors import StacklabError
from stacklab.tracking.location import locate

if TYPE_CHECKING:
    from stacklab.tracking.runs import RunInfo
    from stacklab.tracking.store import Store


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", metavar="RUN", help="a run id, a unique start of one, a name, or `latest`")
    parser.add_argument("--experiment", metavar="MLFLOW_EXPERIMENT", help="every finished run of this experiment")
    parser.add_argument("--metric", metavar="M", help="such as mae; by default each dataset's own")
    parser.add_argument("--method", metavar="M", help="the method to take from each run; by default its headline stack")
    parser.add_argument("--baseline", metavar="NAME", help="the configuration or baseline to test the others against")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="write the page, tables and figures here")


def main(args: argparse.Namespace) -> int:
    from stacklab.report.comparison_terminal import print_comparison
    from stacklab.stats.comparison import build_comparison
    from stacklab.tracking.runs import load_result
    from stacklab.tracking.store import open_store

    store = open_store(locate(args.tracking_uri), create=False)
    run_ids = _chosen_runs(store, args.runs, args.experiment)
    results = [load_result(store, run_id, with_predictions=False) for run_id in run_ids]
    comparison = build_comparison(results, args.metric, args.method, args.baseline)
    print_comparison(comparison, out)
    if args.output:
        from stacklab.report.comparison_files import write_comparison

        write_comparison(comparison, args.output.expanduser())
        out.print(f"Wrote the page, tables and figures to {args.output}", soft_wrap=True)
    return 0


def _chosen_runs(store: "Store", references: list[str], experiment: str | None) -> list[str]:
    """Oldest first, since the newest of repeated runs is the one that counts."""
    from stacklab.tracking.runs import LATEST, describe_run, find_run

    if not references and experiment is None:
        experiment = describe_run(store, find_run(store, LATEST)).experiment
        err.print(f"Comparing the runs of the experiment '{experiment}'.")
    runs = [describe_run(store, find_run(store, reference)) for reference in references]
    if experiment is not None:
        runs += _finished_runs(store, experiment)
    return list(dict.fromkeys(run.run_id for run in sorted(runs, key=lambda run: run.started)))


def _finished_runs(store: "Store", experiment: str) -> list["RunInfo"]:
    from stacklab.tracking.runs import FINISHED, list_runs

    runs = list_runs(store, experiment)
    finished = [run for run in runs if run.status == FINISHED]
    if not finished:
        raise StacklabError(f"The experiment '{experiment}' has no finished run.")
    if unfinished := [f"'{run.name}' ({run.status})" for run in runs if run.status != FINISHED]:
        err.print(f"Left out, because they have no results: {', '.join(unfinished)}.")
    return finished
