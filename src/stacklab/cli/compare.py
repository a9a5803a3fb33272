"""Compare runs: by paired tests where they share data and splits, and by ranks across datasets.

Name the runs, an MLflow experiment, or a folder that `stacklab export` wrote. With none of these, the newest run's
experiment is compared. An export is compared with the options that it was given, unless you give others.
--method, --where and --rename can be repeated.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stacklab.cli.comparison_arguments import add_comparison_arguments, chosen_runs, options_of
from stacklab.cli.console import err, out
from stacklab.core.errors import StacklabError
from stacklab.tracking.location import Location, locate

if TYPE_CHECKING:
    from stacklab.commands.comparing import Reader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="*", metavar="RUN", help="a run's id or name, `latest`, or an exported folder")
    add_comparison_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="write the page, tables and figures here")


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.comparing import Options, read_for_comparing, readers_of_export
    from stacklab.report.comparison_terminal import print_comparison
    from stacklab.report.selection import runs_where
    from stacklab.storage.exports import is_export, stored_options

    options, location = options_of(args), locate(args.tracking_uri)
    if args.output is None and (args.by or args.width):
        raise StacklabError(f"--{'by' if args.by else 'width'} is about figures. Add -o DIR, where they are written.")
    exports = [Path(word).expanduser() for word in args.runs if is_export(word, must_be=location.is_missing)]
    references = [word for word in args.runs if not is_export(word)]
    readers = [reader for folder in exports for reader in readers_of_export(folder)]
    if references or args.experiment is not None or not exports:
        readers += _readers_of_store(location, references, args.experiment)
    elif len(exports) == 1 and not (options.given or args.where) and (stored := stored_options(exports[0])):
        options = Options(**stored)
        err.print(f"Using the export's own options: {', '.join(f'--{name}' for name in stored)}.")
    comparison = options.compare(runs_where(read_for_comparing(readers), args.where))
    print_comparison(comparison, out, options.digits)
    if args.output:
        options.write(comparison, args.output.expanduser())
        out.print(f"Wrote the page, tables and figures to {args.output}", soft_wrap=True)
    return 0


def _readers_of_store(location: Location, references: list[str], experiment: str | None) -> list["Reader"]:
    from stacklab.tracking.runs import LATEST, describe_run, find_run, load_result
    from stacklab.tracking.store import open_store

    store = open_store(location, create=False)
    if not references and experiment is None:
        experiment = describe_run(store, find_run(store, LATEST)).experiment
        err.print(f"Comparing the runs of the experiment '{experiment}'.")
    return [partial(load_result, store, run_id) for run_id in chosen_runs(store, references, experiment)]
