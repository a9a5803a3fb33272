"""Make a model for `stacklab predict`, and log it in MLflow.

    stacklab fit latest                                          a run's headline stack, fitted on all rows
    stacklab fit data.path=train.csv data.target=y budget=60     in one step, with no earlier run

In one step the recipe is experiment=best, unless you name another. A config can name any class, so fit only from stores
that you trust.
"""

import argparse
from typing import TYPE_CHECKING

from stacklab.cli.console import err, out
from stacklab.core.errors import StacklabError
from stacklab.tracking.location import Location, locate

if TYPE_CHECKING:
    from stacklab.tracking.stack_model import StackModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="+", metavar="RUN|KEY=VALUE", help="a run's id or name, `latest`, or overrides")
    parser.add_argument("--config-dir", "-cd", metavar="DIR", help="your own learner/, data/ and experiment/ files")
    parser.add_argument(
        "--explain-rows", type=int, default=0, metavar="N", help="save N training rows in the model, for --explain"
    )


def main(args: argparse.Namespace) -> int:
    if args.explain_rows < 0:
        raise StacklabError("--explain-rows takes a number of rows, such as 20.")
    location = locate(args.tracking_uri)
    if _names_a_run(args.words, location):
        _fit_run(args.words[0], args.words[1:], location, args.explain_rows)
    else:
        _fit_in_one_step(args)
    return 0


def _names_a_run(words: list[str], location: Location) -> bool:
    """A run is named after its overrides, so a word such as data=sonar may be either."""
    from stacklab.commands.final_fit import KEYS_OF_A_FIT
    from stacklab.commands.logged import WHERE_WORK_IS_DONE, override_key
    from stacklab.tracking.runs import list_runs
    from stacklab.tracking.store import open_store

    if "=" not in words[0]:
        return True
    if location.is_missing or not set(map(override_key, words[1:])) <= {*KEYS_OF_A_FIT, *WHERE_WORK_IS_DONE}:
        return False
    return any(run.name == words[0] for run in list_runs(open_store(location, create=False)))


def _fit_run(reference: str, overrides: list[str], location: Location, sample: int) -> None:
    from stacklab.commands.final_fit import add_model, final_rows, fit_job, fit_model
    from stacklab.commands.progress import ProgressBar
    from stacklab.commands.running import Resources
    from stacklab.tracking.models import check_can_log_model
    from stacklab.tracking.runs import find_run, load_result
    from stacklab.tracking.store import open_store

    store = open_store(location, create=False)
    run = load_result(store, find_run(store, reference), with_predictions=False)
    experiment = fit_job(run, store, overrides).experiment
    check_can_log_model(store, run.run_id)
    out.print(experiment.dataset.description)
    rows = final_rows(experiment)
    with Resources() as resources, ProgressBar(err) as progress:
        model = fit_model(experiment, rows, resources.unit_runner(experiment.settings, None, progress), sample)
    uri = add_model(store, run.run_id, experiment, rows, model)
    _print_model(model, f"{experiment.headline} on {len(rows):,} rows", run.run_id, uri, location)


def _fit_in_one_step(args: argparse.Namespace) -> None:
    from stacklab.commands.jobs import Request
    from stacklab.commands.one_step import one_step_job, run_and_keep_model
    from stacklab.commands.progress import ProgressBar
    from stacklab.commands.running import Resources
    from stacklab.report.terminal import print_result

    job = one_step_job(Request(args.words, config_dir=args.config_dir, tracking_uri=args.tracking_uri))
    out.print(job.experiment.dataset.description)
    with Resources() as resources, ProgressBar(err, job.experiment.budget) as progress:
        result, model, uri = run_and_keep_model(job, resources, progress, args.explain_rows)
    out.print()
    print_result(result, out)
    fitted = f"{result.manifest.headline} on {result.splits['n_train'].max():,} rows"
    _print_model(model, fitted, result.run_id, uri, job.location)


def _print_model(model: "StackModel", fitted: str, run_id: str, uri: str, location: Location) -> None:
    out.print(f"Fitted {fitted}, and added it to run {run_id[:8]} as {uri}")
    if (cut := getattr(task := model.stack.task, "cut", None)) is not None:
        out.print(f"Threshold: {cut:.3g}. At or above it, the model predicts {task.positive_label}.")
    out.print(f"Predict with it: {location.command('predict', run_id[:8], 'FILE')}")
