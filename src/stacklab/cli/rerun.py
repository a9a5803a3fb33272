"""Run a logged config again, without the cache, and say whether the scores match.

It is logged as a new run in the same store. A config can name any class, so rerun only from stores that you trust.
"""

import argparse

from stacklab.cli.console import out
from stacklab.cli.run import run_and_print
from stacklab.cli.run_argument import add_run_argument
from stacklab.tracking.location import locate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument("overrides", nargs="*", default=[], metavar="KEY=VALUE", help="such as data.path=moved.csv")
    parser.add_argument("--check", action="store_true", help="exit with status 1 if the scores differ")


def main(args: argparse.Namespace) -> int:
    from stacklab.report.console import print_line
    from stacklab.tracking.runs import find_run, load_result
    from stacklab.tracking.store import open_store
    from stacklab.workflow.rerunning import agreement, rerun_job
    from stacklab.workflow.running import Resources

    store = open_store(locate(args.tracking_uri), create=False)
    original = load_result(store, find_run(store, args.run), with_predictions=False)
    job = rerun_job(original, store.location, args.overrides)
    out.print(job.experiment.dataset.description)
    with Resources() as resources:
        found = agreement(original, run_and_print(job, resources))

    out.print()
    print_line(out, found.sentence, "bold green" if found.scores_match else "bold red")
    if found.changes:
        out.print("They match although this changed:" if found.scores_match else "What changed:")
    elif not found.scores_match:
        out.print("Nothing on record explains it. Look for an estimator that ignores its seed, or another processor.")
    for change in found.changes:
        print_line(out, f"  {change}")
    return 1 if args.check and not found.scores_match else 0
