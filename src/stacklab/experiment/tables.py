"""What the two stages found, as rows of the result tables."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stacklab.core.errors import collected_warnings
from stacklab.core.folds import first_repeat
from stacklab.core.metrics import Metric
from stacklab.experiment.splits import Split
from stacklab.report.numbers import counted
from stacklab.stacking.layers import FirstStage
from stacklab.stacking.predictions import MemberPredictions
from stacklab.stacking.second_stage import Evaluation, Record
from stacklab.storage.tables import COLUMNS, SplitPredictions


@dataclass(frozen=True)
class SplitResult:
    """All that is kept of a split."""

    records: dict[str, list[Record]]
    """The rows of each result table, by the table's name."""
    predictions: SplitPredictions
    notices: list[str]


def split_result(
    split: Split, stage: FirstStage, members: MemberPredictions, evaluation: Evaluation, metrics: Sequence[Metric]
) -> SplitResult:
    predicted, validated = split.train[stage.predicted], evaluation.validated
    names, methods = [member.name for member in members.members], [method.name for method in evaluation.methods]
    fold = np.full(len(split.train), -1)
    for number, (_, held) in enumerate(first_repeat(stage.data.folds)):
        fold[held] = number
    is_tested = len(split.test) > 0
    predictions = SplitPredictions(
        oof=_table(split, predicted, names, members.oof, fold=fold[stage.predicted]),
        test_members=_table(split, split.test, names, np.asarray(members.test if is_tested else [])),
        test=_table(
            split,
            split.test,
            methods,
            np.hstack([np.asarray(each.test if is_tested else []) for each in evaluation.methods]),
        ),
        cv=_table(split, predicted[validated], methods, np.hstack([each.cv[validated] for each in evaluation.methods])),
        row_weights=_row_weights(split),
        test_units=_test_units(split),
    )
    records = stage.records() | {"splits": [{"n_train": len(fold), "n_test": len(split.test)}]}
    records["subgroups"] = list(_subgroup_scores(split, evaluation, metrics))
    records |= {table: records.get(table, []) + own for table, own in evaluation.records.items()}
    return SplitResult(
        {table: [_row(split, each) for each in own] for table, own in records.items()}, predictions, evaluation.notices
    )


def gather(results: list[SplitResult]) -> dict[str, pd.DataFrame]:
    """Each table over all the splits."""
    tables = {}
    for name in results[0].records:
        records = [record for result in results for record in result.records[name]]
        by_class = any(record.get("class") is not None for record in records)
        tables[name] = pd.DataFrame(records, columns=COLUMNS[name] + ["class"] * by_class)
    return tables


def gather_notices(results: list[SplitResult]) -> list[str]:
    counts = Counter(notice for result in results for notice in result.notices)
    return [f"On {count} of {counted(len(results), 'split')}, {notice}" for notice, count in counts.items()]


def _row_weights(split: Split) -> pd.DataFrame | None:
    if (weight := split.dataset.rows.weight) is None:
        return None
    used = np.union1d(split.train, split.test)
    table = pd.DataFrame({"row": split.dataset.row_numbers[used], "weight": weight[used]})
    return table if split.dataset.second_file is None else table.assign(is_test=np.isin(used, split.test))


def _test_units(split: Split) -> pd.DataFrame | None:
    """Two runs can be tested on their rows only if it is known which of those are not independent."""
    rows = split.test_rows
    ways = {name: values for name, values in (("group", rows.groups), ("time", rows.time)) if values is not None}
    if not ways or not len(rows):
        return None
    numbered = {name: np.unique(values, return_inverse=True)[1] for name, values in ways.items()}
    return pd.DataFrame({"row": split.dataset.row_numbers[split.test], **numbered})


def _subgroup_scores(split: Split, evaluation: Evaluation, metrics: Sequence[Metric]) -> Iterator[Record]:
    if not (subgroups := split.subgroups):
        return
    rows = split.test_rows
    scored = [np.stack([method.on_test(metric, rows) for method in evaluation.methods]) for metric in metrics]
    for column, level, at in _members_of_each_level(subgroups, rows.weight_or_ones > 0):
        own, about = rows.take(at), {"column": column, "level": level, "n": len(at)}
        for metric, predictions in zip(metrics, scored, strict=True):
            with collected_warnings():  # The table itself shows where a score is undefined.
                scores = metric.score(own, predictions[:, at]) if len(at) else np.full(len(predictions), np.nan)
            for method, score in zip(evaluation.methods, np.where(np.isfinite(scores), scores, np.nan), strict=True):
                yield about | {"method": method.name, "metric": f"test_{metric.name}", "value": float(score)}


def _members_of_each_level(
    subgroups: dict[str, pd.Categorical], counts: np.ndarray
) -> Iterator[tuple[str, str, np.ndarray]]:
    for column, levels in subgroups.items():
        for code, level in enumerate(levels.categories):
            yield column, level, np.flatnonzero(counts & (levels.codes == code))


def _row(split: Split, record: Record) -> Record:
    params = {"params": json.dumps(record["params"], ensure_ascii=False, default=str)} if "params" in record else {}
    return {"split": split.name, **record, **params}


def _table(
    split: Split, positions: np.ndarray, names: list[str], values: np.ndarray, **extra: np.ndarray
) -> pd.DataFrame:
    rows = split.dataset.rows
    columns = [column for name in names for column in rows.task.columns(name)]
    leading = pd.DataFrame(
        {"row": split.dataset.row_numbers[positions], **extra, **rows.task.observed(rows.y[positions])}
    )
    return pd.concat([leading, pd.DataFrame(values.reshape(len(positions), len(columns)), columns=columns)], axis=1)
