"""Each method's scores, summarised over the splits."""

import math
from collections.abc import Mapping

import pandas as pd

from stacklab.stats.by_rows import RowTests
from stacklab.stats.inference import estimate_mean
from stacklab.stats.scores import method_kinds, ranks, scores_by_split
from stacklab.storage.tables import COLUMNS, Manifest


def summarise(
    scores: pd.DataFrame, splits: pd.DataFrame, manifest: Manifest, by_rows: Mapping[str, RowTests] | None = None
) -> pd.DataFrame:
    """The table of summary.csv. Every figure is over the `n_splits` splits on which the method has that score.

    A run of one split gives `by_rows`, by metric. The intervals of its test scores come from those.
    """
    kinds, rows = method_kinds(scores), []
    for name in scores["metric"].unique():
        table, metric = scores_by_split(scores, name), manifest.metrics[name.partition("_")[2]]
        for method, rank in ranks(-table if metric.higher_is_better else table).mean().items():
            values = table[method].dropna()
            mean, sd, low, high, _ = estimate_mean(values, splits, manifest.independent_splits)
            if by_rows and name.startswith("test_"):
                low, high = by_rows[metric.name].interval(method)
            place = math.nan if metric.only_reported else rank
            rows.append((method, kinds[method], name, mean, sd, low, high, place, len(values)))
    return pd.DataFrame(rows, columns=COLUMNS["summary"])
