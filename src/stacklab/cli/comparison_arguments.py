"""The arguments that `compare` and `export` share: which runs, and how to set them side by side."""

import argparse
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING

from stacklab.cli.console import err
from stacklab.core.errors import StacklabError

if TYPE_CHECKING:
    from stacklab.commands.comparing import Options
    from stacklab.tracking.runs import RunInfo
    from stacklab.tracking.store import Store


def add_comparison_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--experiment", metavar="MLFLOW_EXPERIMENT", help="every finished run of this experiment")
    parser.add_argument("--metric", metavar="M", help="such as mae; by default each dataset's own")
    repeatable = partial(parser.add_argument, action="append", default=[])
    repeatable("--method", metavar="M", help="a method to take from each run, or `all`; by default all its stacks")
    repeatable("--where", metavar="KEY=VALUE", help="only the runs with this setting")
    repeatable("--rename", metavar="OLD=NEW", help="another name for a dataset, a column or a setting in its name")
    parser.add_argument("--by", metavar="KEY", help="draw the score against this swept key, or the gain against `rows`")
    parser.add_argument("--digits", type=int, metavar="N", help="the digits after the point, in tables and figures")
    parser.add_argument("--width", type=float, metavar="INCHES", help="of the figures, such as 3.3 for one column")
    parser.add_argument("--baseline", metavar="NAME", help="the configuration or baseline to test the others against")


def options_of(args: argparse.Namespace) -> "Options":
    from stacklab.commands.comparing import Options

    return Options(**{option.name: getattr(args, option.name) for option in fields(Options)})


def chosen_runs(store: "Store", references: list[str], experiment: str | None) -> list[str]:
    """The ids of the named runs and of the experiment's, oldest first."""
    from stacklab.tracking.runs import describe_run, find_runs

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
