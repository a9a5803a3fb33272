"""Fit a run's headline stack on all rows, and add it to that run as an MLflow model.

`stacklab predict` then uses it. A config can name any class, so fit only from stores that you trust.
"""

import argparse
import tempfile
from pathlib import Path

from stacklab.cli.console import err, out
from stacklab.cli.run_argument import add_run_argument
from stacklab.tracking.location import locate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument(
        "overrides", nargs="*", default=[], metavar="KEY=VALUE", help="such as data.path=moved.csv or n_jobs=2"
    )


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.final_fit import final_rows, fit_job, fit_model
    from stacklab.commands.progress import ProgressBar
    from stacklab.commands.running import Resources
    from stacklab.execution.code import copy_user_code
    from stacklab.tracking.models import check_can_log_model, log_model
    from stacklab.tracking.runs import find_run, load_result
    from stacklab.tracking.store import open_store

    store = open_store(locate(args.tracking_uri), create=False)
    run = load_result(store, find_run(store, args.run), with_predictions=False)
    experiment = fit_job(run, store, args.overrides).experiment
    check_can_log_model(store, run.run_id)
    out.print(experiment.dataset.description)
    rows = final_rows(experiment)
    with Resources() as resources, ProgressBar(err) as progress:
        model = fit_model(experiment, rows, resources.unit_runner(experiment.settings, None, progress))
    with tempfile.TemporaryDirectory(prefix="stacklab-") as code:
        code_files = copy_user_code(experiment.targets, Path(code))
        uri = log_model(store, run.run_id, model, rows.X, code_files, experiment.dataset.source)

    out.print(f"Fitted {experiment.headline} on {len(rows):,} rows, and added it to run {run.run_id[:8]} as {uri}")
    if (cut := getattr(task := model.stack.task, "cut", None)) is not None:
        out.print(f"Threshold: {cut:.3g}. At or above it, the model predicts {task.positive_label}.")
    out.print(f"Predict with it: {store.location.command('predict', run.run_id[:8], 'FILE')}")
    return 0
