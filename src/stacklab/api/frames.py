"""What a fitted estimator shows of its stack, as pandas tables."""

import numpy as np
import pandas as pd

from stacklab.core.rows import Features
from stacklab.stacking.layers import Tower, as_columns
from stacklab.stacking.meta.base import Matrix, Weight
from stacklab.storage.tables import COLUMNS, prediction_columns


def index_of(X: Features) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(X.shape[0])


def member_columns(predictions: np.ndarray, matrix: Matrix, index: pd.Index) -> pd.DataFrame:
    """From predictions of shape (rows, members, width) by the matrix's members."""
    labels = None if matrix.rows.classes is None else [str(label) for label in matrix.rows.classes]
    names = np.array([[prediction_columns(member, labels) for member in matrix.members]])
    return pd.DataFrame(as_columns(predictions), index=index, columns=as_columns(names)[0], copy=True)


def weights(entries: list[Weight], classes: np.ndarray | None) -> pd.Series | pd.DataFrame:
    table = pd.DataFrame(entries).set_index("member")
    if classes is None or table["label"].isna().all():
        return table["value"].rename("weight")
    by_class = {label: table.loc[table["label"] == str(label), "value"] for label in classes}
    return pd.DataFrame(by_class).rename_axis(columns="class")


def members(tower: Tower) -> pd.DataFrame:
    records = [(m.name, m.learner, m.params, m.seconds) for layer in tower.layers for m in layer.members]
    return pd.DataFrame(records, columns=_without_split("members"))


def trials(tower: Tower) -> pd.DataFrame:
    records = [
        {"learner": unit.learner.name, "fold": unit.label, **trial}
        for unit, result in tower.done
        for trial in result.trials
    ]
    return pd.DataFrame(records, columns=_without_split("trials"))


def _without_split(table: str) -> list[str]:
    return [column for column in COLUMNS[table] if column != "split"]
