"""Rebuild a run's report from its logged results. Nothing is fitted."""

import argparse
from pathlib import Path

from stacklab.cli.console import out
from stacklab.cli.output_file import check_is_no_input
from stacklab.cli.run_argument import add_run_argument
from stacklab.tracking.location import locate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", default=Path(), help="default report.html")
    parser.add_argument("--figures", type=Path, metavar="DIR", help="also write its figures and tables for a paper")


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.inputs import files_of_run
    from stacklab.report.page import render_report
    from stacklab.report.paper_files import write_paper_files
    from stacklab.storage.ownership import holds_something, is_own_page, would_overwrite, written_whole
    from stacklab.storage.results import REPORT
    from stacklab.tracking.runs import find_run, load_result
    from stacklab.tracking.store import open_store

    store = open_store(locate(args.tracking_uri), create=False)
    run, file = load_result(store, find_run(store, args.run)), args.output.expanduser()
    if file.is_dir():  # The user named no file, so none of theirs may be replaced.
        file = file / REPORT
        if holds_something(file) and not is_own_page(file):
            raise would_overwrite("report", file)
    check_is_no_input(file, store.location, files_of_run(run))
    page = render_report(run)
    with written_whole(file) as draft:
        draft.write_text(page, "utf-8")
    out.print(f"Wrote {file}", soft_wrap=True)
    if args.figures is not None:
        check_is_no_input(folder := args.figures.expanduser(), store.location, files_of_run(run))
        out.print(f"Wrote in {folder}: {', '.join(write_paper_files(run, folder))}", soft_wrap=True)
    return 0
