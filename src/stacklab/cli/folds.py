"""Write the splits and folds of a run, for a model that is trained elsewhere.

Each line has a split, a row of the data (counted from 0, without the header) and that row's fold. In each split:

  - predict each numbered fold with a model that is fitted on the other numbered folds;
  - predict the fold `test` with a model that is fitted on all the numbered folds.

Add the predictions as a column `prediction`, or one `proba:<class>` or `quantile:<q>` for each, and run with the same
overrides and '+learner.NAME={file:FILE}' 'learners=[NAME,...]'.
"""

import argparse

from stacklab.cli.console import err
from stacklab.cli.output_file import add_output_argument, checked_output, write_output
from stacklab.commands.arguments import add_job_arguments
from stacklab.core.errors import StacklabError
from stacklab.tracking.location import locate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job_arguments(parser)
    add_output_argument(parser)


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.jobs import Request, settings_and_data
    from stacklab.experiment.outside import fold_table
    from stacklab.experiment.splits import make_splits

    if args.multirun:
        raise StacklabError("A file holds the folds of one run, so -m cannot be used here.")
    settings, dataset = settings_and_data(Request.of(args))
    inputs = {
        "the data": settings.data.path,
        "the test file": settings.data.test,
        "the file of splits": settings.splits.path,
    }
    inputs |= {f"the predictions of '{name}'": own.get("file") for name, own in settings.learner.items()}
    output = checked_output(args.output, "folds", locate(args.tracking_uri or settings.tracking.uri), inputs.items())
    err.print(dataset.description)
    write_output(fold_table(make_splits(dataset, settings.splits, settings.seed), settings), "lines", output)
    return 0
