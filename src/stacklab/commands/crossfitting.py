"""Every row's prediction by a stack that never saw it, as it is and with columns set to given values."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, collected_warnings, unknown_name
from stacklab.data.columns.table import caseless
from stacklab.data.schema import Schema
from stacklab.execution.worker import undisturbed
from stacklab.experiment.experiment import Experiment
from stacklab.stacking.layers import RunUnits, fit_members
from stacklab.stacking.second_stage import combine
from stacklab.stacking.variants import Variants
from stacklab.storage.tables import RunResult


def check_crossfitted(run: RunResult) -> None:
    if (kind := run.config["splits"]["kind"]) != "kfold":
        raise StacklabError(
            f"crossfit needs every row to be a test row once, and this run has splits={kind}. "
            "Run it again with splits=kfold."
        )


def stored_predictions(run: RunResult) -> pd.DataFrame:
    """`row, split`, then the headline's answers."""
    tables = []
    for split, files in run.predictions.items():
        predictions = files.test[run.task.columns(run.manifest.headline)].to_numpy(float)
        tables.append(_table(run, split, files.test["row"].to_numpy(), {"": predictions}))
    return _by_row(tables)


def predictions_under(run: RunResult, experiment: Experiment, sets: Sequence[str], run_units: RunUnits) -> pd.DataFrame:
    """The stored predictions, and those with each `COLUMN=VALUE` set.

    A run keeps no models, so they are fitted again.
    """
    tested = {split.name: split.fingerprint for split in experiment.splits}
    if (experiment.dataset.rows.fingerprint, tested) != (
        run.manifest.data_fingerprint,
        run.manifest.split_fingerprints,
    ):
        raise StacklabError(
            "The data has changed since the run, or is now read or split in another way, so its stacks cannot be "
            "fitted again. Start a new run."
        )
    values = {text: _features_for(text, experiment.dataset.schema) for text in sets}
    splits = [
        replace(data, variants=Variants({text: row.take([0] * len(split.test)) for text, row in values.items()}))
        for data, split in zip(experiment.split_data(), experiment.splits, strict=True)
    ]
    tables, meta = [], next(iter(experiment.metas.values()))
    with closing(fit_members(experiment.spec, splits, run_units)) as stages:
        for number, stage in stages:
            split = experiment.splits[number]
            members = stage.predictions(split.test_rows).top
            with undisturbed():
                stack = combine(experiment.headline, "stack", meta, members, experiment.metric, validate=False)
            versions = dict(zip(["", *(f"[{text}]" for text in values)], np.asarray(stack.varied), strict=True))
            tables.append(_table(run, split.name, split.dataset.row_numbers[split.test], versions))
    return _by_row(tables)


def _features_for(text: str, schema: Schema) -> pd.DataFrame:
    """One row of features for `COLUMN=VALUE`. The value is read as a cell of a new row would be."""
    names = {caseless(name): name for name in schema.inputs} | {name: name for name in schema.inputs}
    cuts = [(text[:place], text[place + 1 :]) for place, character in enumerate(text) if character == "="]
    if not cuts:
        raise StacklabError(f"--set takes COLUMN=VALUE, such as treated=1, and not '{text}'.")
    for column, value in reversed(cuts):  # A column's name may hold `=` too.
        if name := names.get(column) or names.get(caseless(column)):
            with collected_warnings() as doubts:
                features = replace(schema, inputs={name: schema.inputs[name]}).features(pd.DataFrame({name: [value]}))
            if doubts:
                raise StacklabError(f"--set {text}: {doubts[0]}")
            return features
    raise unknown_name("feature for --set", cuts[0][0], schema.inputs)


def _table(run: RunResult, split: str, rows: np.ndarray, versions: dict[str, np.ndarray]) -> pd.DataFrame:
    cuts = run.thresholds[(run.thresholds["split"] == split) & (run.thresholds["method"] == run.manifest.headline)]
    task = run.task.with_cut(cuts["threshold"].item()) if len(cuts) else run.task
    answers = pd.concat([task.answers(values).add_suffix(suffix) for suffix, values in versions.items()], axis=1)
    is_log = run.config["data"].get("target_transform") == "log1p"
    return pd.DataFrame({"row": rows, "split": split}).join(np.expm1(answers) if is_log else answers)


def _by_row(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables).sort_values("row", ignore_index=True)
