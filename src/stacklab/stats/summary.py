"""Each method's scores, summarised over the splits."""

import math

import pandas as pd

from stacklab.stats.inference import estimate_mean
from stacklab.stats.scores import method_kinds, ranks, scores_by_split
from stacklab.storage.tables import COLUMNS, Manifest


def summarise(scores: pd.DataFrame, splits: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """The table of summary.csv. Every figure is over the `n_splits` splits on which the method has that score."""
    kinds, rows = method_kinds(scores), []
    for name in scores["metric"].unique():
        table, metric = scores_by_split(scores, name), manifest.metrics[name.partition("_")[2]]
        for method, rank in ranks(-table if metric.higher_is_better else table).mean().items():
            values = table[method].dropna()
            mean, sd, low, high, _ = estimate_mean(values, splits, manifest.independent_splits)
            place = math.nan if metric.only_reported else rank
            rows.append((method, kinds[method], name, mean, sd, low, high, place, len(values)))
    return pd.DataFrame(rows, columns=COLUMNS["summary"])
