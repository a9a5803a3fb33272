"""Each method's scores, summarised over the splits."""

from collections.abc import Iterator

import pandas as pd

from stacklab.core.lookups import metric_of
from stacklab.stats.inference import estimate_mean, overlap_of
from stacklab.stats.scores import method_kinds, ranks, scores_by_split
from stacklab.storage.tables import COLUMNS


def summarise(scores: pd.DataFrame, splits: pd.DataFrame, independent: bool) -> pd.DataFrame:
    """The table of summary.csv. Every figure is over the `n_splits` splits on which the method has that score."""
    rows = [row for metric in scores["metric"].unique() for row in _summary_rows(scores, splits, independent, metric)]
    return pd.DataFrame(rows, columns=COLUMNS["summary"])


def _summary_rows(scores: pd.DataFrame, splits: pd.DataFrame, independent: bool, metric: str) -> Iterator[tuple]:
    table = scores_by_split(scores, metric)
    mean_ranks = ranks(-table if metric_of(metric).higher_is_better else table).mean()
    kinds = method_kinds(scores)
    for method in table.columns:
        values = table[method].dropna()
        estimate = estimate_mean(values.to_numpy(), overlap_of(splits, values.index, independent))
        figures = (estimate.mean, estimate.sd, estimate.ci_low, estimate.ci_high, mean_ranks[method])
        yield (method, kinds[method], metric, *figures, len(values))
