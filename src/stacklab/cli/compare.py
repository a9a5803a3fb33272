"""Compare runs: by paired tests where they share data and splits, and by ranks across datasets.

Name the runs, or an MLflow experiment, or both. With neither, the newest run's experiment is compared.
--method, --where and --rename can be repeated.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stacklab.cli.console import err, out
from stacklab.core.errors import StacklabError
from stacklab.tracking.location import locate

if TYPE_CHECKING:
    from stacklab.tracking.runs import RunInfo
    from stacklab.tracking.store import Store

_MOST_DIGITS, _INCHES = 15, (2.5, 30)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", metavar="RUN", help="a run id, a unique start of one, a name, or `latest`")
    parser.add_argument("--experiment", metavar="MLFLOW_EXPERIMENT", help="every finished run of this experiment")
    parser.add_argument("--metric", metavar="M", help="such as mae; by default each dataset's own")
    repeatable = partial(parser.add_argument, action="append", default=[])
    repeatable("--method", metavar="M", help="a method to take from each run, or `all`; by default its headline stack")
    repeatable("--where", metavar="KEY=VALUE", help="only the runs with this setting")
    repeatable("--rename", metavar="OLD=NEW", help="another name for a dataset, a column or a setting in its name")
    parser.add_argument("--by", metavar="KEY", help="draw the score against this swept key, or the gain against `rows`")
    parser.add_argument("--digits", type=int, metavar="N", help="the digits after the point, in tables and figures")
    parser.add_argument("--width", type=float, metavar="INCHES", help="of the figures, such as 3.3 for one column")
    parser.add_argument("--baseline", metavar="NAME", help="the configuration or baseline to test the others against")
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="write the page, tables and figures here")


def main(args: argparse.Namespace) -> int:
    from stacklab.report.comparing import build_comparison
    from stacklab.report.comparison_terminal import print_comparison
    from stacklab.report.selection import renamed, runs_where
    from stacklab.tracking.runs import load_result
    from stacklab.tracking.store import open_store

    _check_layout(args)
    store = open_store(locate(args.tracking_uri), create=False)
    run_ids = _chosen_runs(store, args.runs, args.experiment)
    results = [load_result(store, run_id, with_predictions=False) for run_id in run_ids]
    comparison = build_comparison(runs_where(results, args.where), args.metric, args.method, args.baseline)
    comparison = renamed(comparison, args.rename)
    print_comparison(comparison, out, args.digits)
    if args.output:
        from stacklab.report.comparison_files import Layout, write_comparison

        write_comparison(comparison, args.output.expanduser(), Layout(args.digits, args.width, args.by))
        out.print(f"Wrote the page, tables and figures to {args.output}", soft_wrap=True)
    return 0


def _check_layout(args: argparse.Namespace) -> None:
    if args.digits is not None and not 0 <= args.digits <= _MOST_DIGITS:
        raise StacklabError(f"--digits takes a number from 0 to {_MOST_DIGITS}.")
    if args.width is not None and not _INCHES[0] <= args.width <= _INCHES[1]:
        raise StacklabError(f"--width takes inches, from {_INCHES[0]} to {_INCHES[1]}.")
    if args.output is None and (args.by or args.width):
        raise StacklabError(f"--{'by' if args.by else 'width'} is about figures. Add -o DIR, where they are written.")


def _chosen_runs(store: "Store", references: list[str], experiment: str | None) -> list[str]:
    """The runs to compare, oldest first. If a run was repeated, the newest one counts."""
    from stacklab.tracking.runs import LATEST, describe_run, find_run, find_runs

    if not references and experiment is None:
        experiment = describe_run(store, find_run(store, LATEST)).experiment
        err.print(f"Comparing the runs of the experiment '{experiment}'.")
    runs = [describe_run(store, run_id) for run_id in find_runs(store, references)]
    if experiment is not None:
        runs += finished_runs(store, experiment)
    return list(dict.fromkeys(run.run_id for run in sorted(runs, key=lambda run: run.started)))


def finished_runs(store: "Store", experiment: str) -> list["RunInfo"]:
    """The finished runs of an experiment. The unfinished ones are named in a message."""
    from stacklab.tracking.runs import FINISHED, list_runs

    runs = list_runs(store, experiment)
    finished = [run for run in runs if run.status == FINISHED]
    if not finished:
        raise StacklabError(f"The experiment '{experiment}' has no finished run.")
    if unfinished := [f"'{run.name}' ({run.status})" for run in runs if run.status != FINISHED]:
        err.print(f"Left out, because they have no results: {', '.join(unfinished)}.")
    return finished
