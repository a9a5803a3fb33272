"""Write runs to a folder that a reviewer can read, repeat with `stacklab rerun DIR`, and compare again.

It gets the results, configs, splits, your own modules, pinned versions, any model, the data, and a page about it all.
Give it the options of `stacklab compare` that made the paper's tables, and the folder has the same tables.
If a file has moved since the run, add data.path=FILE or splits.path=FILE after the runs.
"""

import argparse
import re
from pathlib import Path

from stacklab.cli.comparison_arguments import add_comparison_arguments, chosen_runs, options_of
from stacklab.cli.console import out
from stacklab.core.errors import StacklabError
from stacklab.tracking.location import locate

_MOVED_FILE = re.compile(r"(data\.path|data\.test|splits\.path|learner\.[^.]+\.file)=")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", metavar="RUN", help="a run id, a unique start of one, a name, or `latest`")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    parser.add_argument("--no-data", action="store_true", help="leave out the table, and all that holds its cells")
    add_comparison_arguments(parser)


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.exporting import export
    from stacklab.report.numbers import counted
    from stacklab.report.selection import runs_where
    from stacklab.tracking.runs import load_result
    from stacklab.tracking.store import open_store

    if not args.runs and args.experiment is None:
        raise StacklabError("Name what to export: runs such as `latest`, or --experiment NAME.")
    options = options_of(args)
    # A run may be named like an override, so without an experiment the first word is always a run.
    overrides = [word for word in args.runs[args.experiment is None :] if _MOVED_FILE.match(word)]
    store = open_store(locate(args.tracking_uri), create=False)
    run_ids = chosen_runs(store, [word for word in args.runs if word not in overrides], args.experiment)
    runs = runs_where([load_result(store, run_id, with_predictions=False) for run_id in run_ids], args.where)
    export(store, runs, overrides, args.output.expanduser(), options, with_data=not args.no_data)
    out.print(f"Exported {counted(len(runs), 'run')} to {args.output}. Its README.md says how to repeat the work.")
    return 0
