"""Views of the long table of scores."""

import pandas as pd


def scores_by_split(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A row per split and a column per method, in the table's order. NaN where a score is missing or undefined."""
    rows = scores[scores["metric"] == metric]
    table = rows.pivot(index="split", columns="method", values="value")
    return table.reindex(index=rows["split"].unique(), columns=rows["method"].unique()).astype(float)


def method_kinds(scores: pd.DataFrame) -> dict[str, str]:
    first_rows = scores.drop_duplicates("method")
    return dict(zip(first_rows["method"], first_rows["kind"], strict=True))


def on_test_rows(metric: str) -> str:
    """`test_rmse` for `rmse`. A name that already has its prefix stays as it is."""
    return metric if metric.startswith(("test_", "cv_")) else f"test_{metric}"
