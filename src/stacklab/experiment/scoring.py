"""One split's rows of the result tables."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stacklab.core.folds import first_repeat
from stacklab.core.metrics import metrics_for
from stacklab.core.rows import Rows
from stacklab.experiment.experiment import Experiment
from stacklab.experiment.methods import Method, methods_of, without_each_learner
from stacklab.experiment.splits import Split
from stacklab.stacking.layers import Tower
from stacklab.stacking.members import failures
from stacklab.storage.tables import SplitPredictions, prediction_columns

Record = dict[str, Any]


@dataclass(frozen=True)
class SplitResult:
    records: dict[str, list[Record]]
    """By table."""
    predictions: SplitPredictions


def score_split(split: Split, tower: Tower, experiment: Experiment) -> SplitResult:
    methods = methods_of(tower, experiment)
    # Every method's cv score is over the same rows, so that they can be compared.
    validated = np.flatnonzero(np.all([np.isfinite(method.cv).all(axis=1) for method in methods], axis=0))
    predicted = split.train[tower.predicted]
    rows = split.dataset.rows.with_features(None)
    test_rows, cv_rows = rows.take(split.test), rows.take(predicted[validated])
    records = {
        "scores": [score for method in methods for score in _method_scores(method, test_rows, cv_rows, validated)],
        "weights": [
            {"method": method.name, "member": weight.member, "weight": weight.value, "class": weight.label}
            for method in methods
            for weight in method.weights
        ],
        "contributions": [
            {"learner": learner, **score}
            for learner, predictions in without_each_learner(tower, experiment).items()
            for score in _scores("test", test_rows, predictions)
        ],
        "splits": [{"n_train": len(split.train), "n_test": len(split.test)}],
        **_fitting_records(tower),
    }
    oof, test_members = _members(tower)
    predictions = SplitPredictions(
        oof=_table(split, predicted, oof, fold=_fold_of_each_row(tower)),
        test_members=_table(split, split.test, test_members),
        test=_table(split, split.test, {method.name: method.test for method in methods}),
        cv=_table(split, predicted[validated], {method.name: method.cv[validated] for method in methods}),
    )
    return SplitResult(
        {table: [{"split": split.name, **r} for r in part] for table, part in records.items()}, predictions
    )


def class_names(rows: Rows) -> list[str] | None:
    return None if rows.classes is None else [str(label) for label in rows.classes]


def _method_scores(method: Method, test_rows: Rows, cv_rows: Rows, validated: np.ndarray) -> list[Record]:
    scores = list(_scores("test", test_rows, method.test))
    if len(validated):
        scores += _scores("cv", cv_rows, method.cv[validated])
    return [{"method": method.name, "kind": method.kind, **score} for score in scores]


def _scores(prefix: str, rows: Rows, predictions: np.ndarray) -> Iterator[Record]:
    for metric in metrics_for(rows.task):
        yield {"metric": f"{prefix}_{metric.name}", "value": float(metric.score(rows, predictions))}


def _fitting_records(tower: Tower) -> dict[str, list[Record]]:
    return {
        "members": [
            {
                "member": member.name,
                "learner": member.learner,
                "params": _json(member.params),
                "seconds": member.seconds,
            }
            for layer in tower.layers
            for member in layer.members
        ],
        "trials": [
            {"learner": unit.learner.name, "fold": unit.label, **trial, "params": _json(trial["params"])}
            for unit, result in tower.done
            for trial in result.trials
        ],
        "failures": failures(tower.done),
    }


def _json(params: dict[str, Any]) -> str:
    return json.dumps(params, ensure_ascii=False)


def _members(tower: Tower) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Every layer's members by name: out of fold, and on the test rows."""
    oof: dict[str, np.ndarray] = {}
    test: dict[str, np.ndarray] = {}
    for depth, layer in enumerate(tower.layers):
        assert layer.test is not None
        names = [member.name for member in layer.members]
        oof.update(zip(names, tower.oof(depth).swapaxes(0, 1), strict=True))
        test.update(zip(names, layer.test.swapaxes(0, 1), strict=True))
    return oof, test


def _fold_of_each_row(tower: Tower) -> np.ndarray:
    fold = np.full(len(tower.sample.rows), -1)
    for number, (_, held) in enumerate(first_repeat(tower.sample.folds)):
        fold[held] = number
    return fold[tower.predicted]


def _table(
    split: Split, positions: np.ndarray, predictions: dict[str, np.ndarray], **extra: np.ndarray
) -> pd.DataFrame:
    rows = split.dataset.rows
    y = rows.y[positions] if rows.classes is None else rows.classes[rows.y[positions]]
    names = [column for name in predictions for column in prediction_columns(name, class_names(rows))]
    leading = pd.DataFrame({"row": split.dataset.row_numbers[positions], **extra, "y": y})
    return pd.concat([leading, pd.DataFrame(np.hstack(list(predictions.values())), columns=names)], axis=1)
