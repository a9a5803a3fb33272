"""List the store's runs, or the datasets, learners, meta-learners or experiments that a command can name.

With no WHAT, show the newest runs and the names of all the rest.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from rich.cells import cell_len, set_cell_size

from stacklab.cli.console import out
from stacklab.core.errors import unknown_name
from stacklab.core.paths import config_folder
from stacklab.report.table import one_line
from stacklab.tracking.location import Location, locate

if TYPE_CHECKING:
    from stacklab.tracking.runs import RunInfo

_GROUPS = {"datasets": "data", "learners": "learner", "meta-learners": "meta_learner", "experiments": "experiment"}
_KINDS = ["runs", *_GROUPS]
_RUNS_IN_OVERVIEW = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("what", nargs="?", metavar="WHAT", help=", ".join(_KINDS))
    parser.add_argument("--experiment", metavar="MLFLOW_EXPERIMENT", help="only the runs of this experiment")
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="list your own config files too")


def main(args: argparse.Namespace) -> int:
    from stacklab.learners.catalog import config_files

    if args.what not in (None, *_KINDS):
        raise unknown_name("thing to list", args.what, _KINDS)
    folder = config_folder(args.config_dir)
    files = {kind: dict(sorted(config_files(group, folder).items())) for kind, group in _GROUPS.items()}
    if args.what in files:
        _print_table(["name", "description"], [[name, _description(file)] for name, file in files[args.what].items()])
        return 0
    _print_runs(locate(args.tracking_uri), args.experiment, None if args.what else _RUNS_IN_OVERVIEW)
    if args.what is None:
        out.print("".join(f"\n{kind}: {', '.join(names)}" for kind, names in files.items()))
        out.print("\nFor descriptions, name one kind, as in `stacklab list learners`.")
    return 0


def _description(file: Path) -> str:
    """The first comment line, other than Hydra's `# @package`."""
    lines = file.read_text("utf-8-sig", errors="replace").splitlines()
    comments = (line.lstrip("#").strip() for line in lines if line.startswith("#"))
    return next((text for text in comments if text and not text.startswith("@package")), "")


def _print_runs(location: Location, experiment: str | None, most: int | None) -> None:
    runs = _runs(location, experiment)
    if not runs:
        out.print(f"No runs yet in {location.display}. Start one with `stacklab run`.")
        return
    shown = runs[-most:] if most else runs
    _print_table(["id", "started", "status", "experiment", "dataset", "score", "name"], [_row(run) for run in shown])
    if len(shown) < len(runs):
        out.print(f"The newest {len(shown)} of {len(runs):,} runs. `stacklab list runs` shows all.")


def _runs(location: Location, experiment: str | None) -> list["RunInfo"]:
    if location.is_missing:  # No reason to spend seconds on importing MLflow.
        return []
    from stacklab.tracking.runs import list_runs
    from stacklab.tracking.store import open_store

    return list_runs(open_store(location, create=False), experiment)


def _row(run: "RunInfo") -> list[str]:
    from stacklab.report.numbers import decimals_for, number

    score = "" if run.score is None else f"{run.metric} {number(run.score, decimals_for([run.score]))}"
    return [run.run_id[:8], f"{run.started:%Y-%m-%d %H:%M}", run.status, run.experiment, run.dataset, score, run.name]


def _print_table(header: list[str], rows: list[list[str]]) -> None:
    """Print a table without padding its last column. Padding could make every line wrap."""
    cells = [[one_line(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        out.print("  ".join(map(set_cell_size, row, widths)).rstrip(), style="bold" if row is cells[0] else "")
