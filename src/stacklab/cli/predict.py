"""Predict the rows of a file with a run's model, which `stacklab fit` makes.

The columns may be in any order, and extra ones are ignored. For a competition's submission file:

    stacklab predict latest test.csv --keep Id --as SalePrice -o submission.csv

A model can carry code, so predict only from stores that you trust.
"""

import argparse
from typing import TYPE_CHECKING

from stacklab.cli.output_file import add_output_argument, check_is_no_input, checked_output, write_output
from stacklab.cli.run_argument import add_run_argument
from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.paths import existing_file
from stacklab.tracking.location import locate

if TYPE_CHECKING:
    import pandas as pd

    from stacklab.data.settings import DataSettings

_READING_KEYS = [
    *("data.sheet", "data.encoding", "data.separator", "data.decimal", "data.date_order", "data.gap_marks"),
    *("data.max_megabytes", "data.max_columns"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_argument(parser)
    parser.add_argument("file", metavar="FILE", help="the new rows: CSV, TSV, Excel or Parquet")
    parser.add_argument(
        "settings", nargs="*", default=[], metavar="KEY=VALUE", help=f"how to read FILE: {', '.join(_READING_KEYS)}"
    )
    add_output_argument(parser)
    parser.add_argument("--keep", action="append", default=[], metavar="COLUMN", help="copy this column; repeatable")
    parser.add_argument("--as", dest="name", default="prediction", metavar="NAME", help="rename the prediction column")
    parser.add_argument("--interval", type=float, metavar="LEVEL", help="add conformal intervals, such as 0.9 for 90%%")
    parser.add_argument("--explain", action="store_true", help="add each member's prediction and each column's effect")
    parser.add_argument("--no-proba", action="store_true", help="leave out the class probabilities")


def main(args: argparse.Namespace) -> int:
    from stacklab.commands.inputs import files_of_run
    from stacklab.core.task import PREDICTION
    from stacklab.data.load import read_new_rows
    from stacklab.tracking.models import fitted_on, load_model
    from stacklab.tracking.runs import find_run, load_result
    from stacklab.tracking.store import open_store

    file, location = existing_file(args.file, "FILE"), locate(args.tracking_uri)
    output = checked_output(args.output, "predictions", location, [("the file of new rows", file)])
    options = _reading_options(args.settings)
    store = open_store(location, create=False)
    run_id = find_run(store, args.run)
    if output is not None and output.exists():
        inputs = [*files_of_run(load_result(store, run_id, with_predictions=False))]
        check_is_no_input(output, location, [*inputs, ("the model's data", fitted_on(store, run_id))])
    model = load_model(store, run_id)
    features, kept = read_new_rows(file, model.schema, args.keep, options)
    answers = model.predict_features(features, args.interval)
    if args.name != PREDICTION and PREDICTION not in answers:
        raise StacklabError(f"--as renames the column '{PREDICTION}', but this model gives {', '.join(answers)}.")
    if args.no_proba:
        answers = answers.drop(columns=model.probability_columns)
    if args.explain:
        answers = answers.join(model.explain_features(features))
    write_output(_side_by_side(kept, answers.rename(columns={PREDICTION: args.name})), "predictions", output)
    return 0


def _reading_options(settings: list[str]) -> "DataSettings":
    from stacklab.data.settings import TEXT_LIST_KEYS, DataSettings

    values: dict[str, object] = {}
    for setting in settings:
        key, equals, value = setting.partition("=")
        if not equals:
            raise StacklabError(f"'{setting}' is not of the form KEY=VALUE. For several columns, repeat --keep.")
        if key not in _READING_KEYS:
            raise unknown_name("key for reading new rows", key, _READING_KEYS)
        name = key.removeprefix("data.")
        values[name] = [item.strip() for item in value.strip("[]").split(",")] if name in TEXT_LIST_KEYS else value
    return DataSettings.parse(values, "data")


def _side_by_side(kept: "pd.DataFrame", answers: "pd.DataFrame") -> "pd.DataFrame":
    names = [*kept.columns, *answers.columns]
    if repeated := [name for name in answers.columns if names.count(name) > 1]:
        raise StacklabError(f"The output would have two columns named '{repeated[0]}'. Change --keep or --as.")
    return kept.reset_index(drop=True).join(answers)
