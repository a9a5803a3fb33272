"""Write every row's prediction by a stack that was tuned and weighted without it, as double machine learning needs.

The run must have splits=kfold. The columns are row, split, those of `stacklab predict`, and those again for each --set:

    stacklab crossfit latest --set treated=1 --set treated=0 -o outcome.csv

With --set the stacks are fitted again. A config can name any class, so do that only from stores that you trust.
"""

import argparse

from stacklab.cli.console import err
from stacklab.cli.output_file import add_output_argument, checked_output, write_output
from stacklab.cli.run_argument import add_run_argument
from stacklab.tracking.location import locate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument(
        "overrides", nargs="*", default=[], metavar="KEY=VALUE", help="such as data.path=moved.csv or n_jobs=2"
    )
    parser.add_argument(
        "--set", action="append", default=[], metavar="COLUMN=VALUE", help="also predict with this in every row"
    )
    add_output_argument(parser)


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.crossfitting import check_crossfitted, predictions_under, stored_predictions
    from stacklab.commands.inputs import files_of_run
    from stacklab.commands.logged import same_stack_job
    from stacklab.commands.progress import ProgressBar
    from stacklab.commands.running import Resources
    from stacklab.tracking.runs import find_run, load_result
    from stacklab.tracking.store import open_store

    store = open_store(locate(args.tracking_uri), create=False)
    run = load_result(store, find_run(store, args.run), with_predictions=not args.set)
    check_crossfitted(run)
    typed = [("the data", word.partition("=")[2]) for word in args.overrides if "data.path=" in word]
    output = checked_output(args.output, "predictions", store.location, [*files_of_run(run), *typed])
    if args.set:
        experiment = same_stack_job(run, store.location, args.overrides, ("data.path",)).experiment
        checked_output(args.output, "predictions", store.location, [("the data", experiment.settings.data.path)])
        with Resources() as resources, ProgressBar(err) as progress:
            run_units = resources.unit_runner(experiment.settings, None, progress)
            table = predictions_under(run, experiment, args.set, run_units)
    else:
        table = stored_predictions(run)
    write_output(table, "predictions", output)
    return 0
