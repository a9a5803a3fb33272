"""What a fitted estimator shows of its stack, as pandas tables."""

import numpy as np
import pandas as pd

from stacklab.core.rows import Features
from stacklab.core.task import Task
from stacklab.stacking.meta_learners.base import Weight
from stacklab.storage.tables import COLUMNS


def index_of(X: Features) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(X.shape[0])


def member_columns(predictions: np.ndarray, members: list[str], task: Task, index: pd.Index) -> pd.DataFrame:
    """From predictions of shape (rows, members, width)."""
    names = task.as_features(np.array([[task.columns(member) for member in members]]))[0]
    return pd.DataFrame(task.as_features(predictions), index=index, columns=names, copy=True)


def weights(entries: list[Weight], task: Task) -> pd.Series | pd.DataFrame:
    """By member, with a column for each class where they differ by class."""
    table = pd.DataFrame(entries).set_index("member")
    if task.labels is None or table["label"].isna().all():
        return table["value"].rename("weight")
    by_class = {label: table.loc[table["label"] == str(label), "value"] for label in task.labels}
    return pd.DataFrame(by_class).rename_axis(columns="class")


def result_table(name: str, records: dict[str, list[dict]]) -> pd.DataFrame:
    """As a run has it, but for the column `split`."""
    return pd.DataFrame(records[name], columns=[column for column in COLUMNS[name] if column != "split"])
