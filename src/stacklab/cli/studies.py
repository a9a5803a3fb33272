"""Write a run's studies as an Optuna storage, for Optuna's own plots and for optuna-dashboard. Nothing is fitted."""

import argparse
import shlex
from pathlib import Path

from stacklab.cli.console import out
from stacklab.cli.run_argument import add_run_argument
from stacklab.tracking.location import locate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", default=Path("studies.db"), help="a new file")


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.studies import write_studies
    from stacklab.tracking.runs import find_run, load_result
    from stacklab.tracking.store import open_store

    store, file = open_store(locate(args.tracking_uri), create=False), args.output.expanduser()
    count = write_studies(load_result(store, find_run(store, args.run), with_predictions=False), file)
    out.print(f"Wrote {count:,} {'study' if count == 1 else 'studies'} to {file}", soft_wrap=True)
    out.print(f"To see them: optuna-dashboard {shlex.quote(f'sqlite:///{file}')}", soft_wrap=True)
    return 0
