"""Rebuild a run's report from its logged results. Nothing is fitted."""

import argparse
from pathlib import Path

from stacklab.cli.console import out
from stacklab.cli.run_argument import add_run_argument
from stacklab.tracking.location import locate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", default="report.html", help="default report.html")


def main(args: argparse.Namespace) -> int:
    from stacklab.report.page import render_report
    from stacklab.storage.results import REPORT
    from stacklab.tracking.runs import find_run, load_result
    from stacklab.tracking.store import open_store

    store = open_store(locate(args.tracking_uri), create=False)
    page = render_report(load_result(store, find_run(store, args.run)))
    output = args.output.expanduser()
    file = output / REPORT if output.is_dir() else output
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(page, "utf-8")
    out.print(f"Wrote {file}", soft_wrap=True)
    return 0
