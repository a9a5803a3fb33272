"""Write runs to a folder that a reviewer can read, and repeat with `stacklab rerun DIR`.

It gets the results, configs, splits, your own modules, pinned versions, any model, the data, and a page about it all.
If a file has moved since the run, add data.path=FILE or splits.path=FILE after the runs.
"""

import argparse
import re
from pathlib import Path

from stacklab.cli.console import out
from stacklab.tracking.location import locate

_MOVED_FILE = re.compile(r"(data\.path|splits\.path|learner\.[^.]+\.file)=")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run id, a unique start of one, a name, or `latest`")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--no-data", action="store_true", help="leave out the table, and all that holds its cells")


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.exporting import export
    from stacklab.report.numbers import counted
    from stacklab.tracking.runs import find_runs, load_result
    from stacklab.tracking.store import open_store

    overrides = [word for word in args.runs[1:] if _MOVED_FILE.match(word)]
    store = open_store(locate(args.tracking_uri), create=False)
    run_ids = dict.fromkeys(find_runs(store, [word for word in args.runs if word not in overrides]))
    runs = [load_result(store, run_id, with_predictions=False) for run_id in run_ids]
    export(store, runs, overrides, args.output.expanduser(), with_data=not args.no_data)
    out.print(f"Exported {counted(len(runs), 'run')} to {args.output}. Its README.md says how to repeat the work.")
    return 0
