"""Views of the long table of scores."""

import numpy as np
import pandas as pd

# The same predictions reached by two routes differ in their last bits, which must count as neither win nor loss.
_ROUNDING_ERROR = 1e-12


def tied(first: np.ndarray, second: np.ndarray | float) -> np.ndarray:
    return np.isclose(first, second, rtol=_ROUNDING_ERROR, atol=0)


def ranks(table: pd.DataFrame) -> pd.DataFrame:
    """Each loss's rank in its row, from 1 for the lowest. Tied losses share their mean rank, and NaN has none."""
    own, others = table.to_numpy(float)[:, :, None], table.to_numpy(float)[:, None, :]
    ahead = np.where(tied(own, others), 0.5, others < own).sum(axis=2)
    return pd.DataFrame(ahead + 0.5, index=table.index, columns=table.columns).where(table.notna())


def scores_by_split(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A row per split and a column per method, in the table's order. NaN where a score is missing or undefined."""
    rows = scores[scores["metric"] == metric]
    table = rows.pivot(index="split", columns="method", values="value")
    return table.reindex(index=rows["split"].unique(), columns=rows["method"].unique()).astype(float)


def method_scores(scores: pd.DataFrame, method: str, metric: str) -> pd.Series:
    """One method's defined scores, indexed by split."""
    rows = scores[(scores["method"] == method) & (scores["metric"] == metric)]
    return rows.set_index("split")["value"].astype(float).dropna()


def method_kinds(scores: pd.DataFrame) -> dict[str, str]:
    first_rows = scores.drop_duplicates("method")
    return dict(zip(first_rows["method"], first_rows["kind"], strict=True))


def on_test_rows(metric: str) -> str:
    """`test_rmse` for `rmse`. A name that already has its prefix stays as it is."""
    return metric if metric.startswith(("test_", "cv_")) else f"test_{metric}"
