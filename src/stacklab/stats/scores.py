"""Views of the long table of scores."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.stats.inference import Estimate, estimate_mean
from stacklab.storage.tables import RunResult

# The same predictions reached by two routes differ in their last bits, which must count as neither win nor loss.
_ROUNDING_ERROR = 1e-12


@dataclass(frozen=True)
class Cell:
    """One method's defined test scores in one run, by split."""

    run: RunResult
    method: str
    scores: pd.Series

    @property
    def estimate(self) -> Estimate:
        return estimate_mean(self.scores, self.run.splits, self.run.manifest.independent_splits)

    def interval(self, metric: Metric) -> tuple[float, float]:
        """The 95% interval of the mean, cut off where the metric's range ends. One split has that of its rows."""
        mean, _, low, high, _ = self.estimate
        if len(self.run.splits) == 1:
            summary = self.run.summary
            own = summary[(summary["method"] == self.method) & (summary["metric"] == f"test_{metric.name}")]
            low, high = own["ci_low"].mean(), own["ci_high"].mean()
        lowest, highest = metric.limits
        return float(np.maximum(low, min(lowest, mean))), float(np.minimum(high, max(highest, mean)))

    @cached_property
    def by_rows(self) -> dict[str, float]:
        """The same scores, under keys that any run with those rows in a split has too."""
        keys = keys_of_splits(self.run)
        return {keys[split]: score for split, score in zip(self.scores.index, self.scores.tolist(), strict=True)}

    def equals(self, other: "Cell") -> bool:
        ours, theirs = self.by_rows, other.by_rows
        return ours.keys() == theirs.keys() and all(
            math.isclose(score, theirs[key], rel_tol=_ROUNDING_ERROR) for key, score in ours.items()
        )


def keys_of_splits(run: RunResult) -> dict[str, str]:
    """By split, a key for its rows. Splits that repeat the same rows are told apart by their order."""
    seen: Counter[str] = Counter()
    keys = {}
    for split, rows in run.manifest.split_fingerprints.items():
        seen[rows] += 1
        keys[split] = f"{rows} {seen[rows]}"
    return keys


def cell_of(run: RunResult, method: str, metric: Metric) -> Cell:
    return Cell(run, method, method_scores(run.scores, method, f"test_{metric.name}"))


def metric_of_run(result: RunResult) -> Metric:
    """The metric that the run is judged by."""
    return result.manifest.metrics[result.manifest.metric]


def as_loss(scores: pd.Series, metric: Metric) -> pd.Series:
    """Turn scores into losses, where lower is better.

    A loss is the distance from the perfect score, if there is one.
    """
    excess = scores - (metric.perfect or 0)
    return -excess if metric.higher_is_better else excess


def tied(first: np.ndarray, second: np.ndarray | float) -> np.ndarray:
    """Where the two are equal apart from rounding error."""
    return np.isclose(first, second, rtol=_ROUNDING_ERROR, atol=0)


def ranks(table: pd.DataFrame) -> pd.DataFrame:
    """Each loss's rank in its row, from 1 for the lowest. Tied losses share their mean rank, and NaN has none."""
    own, others = table.to_numpy(float)[:, :, None], table.to_numpy(float)[:, None, :]
    ahead = np.where(tied(own, others), 0.5, others < own).sum(axis=2)
    return pd.DataFrame(ahead + 0.5, index=table.index, columns=table.columns).where(table.notna())


def scores_by_split(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """A row per split and a column per method, in the table's order. NaN where a score is missing or undefined."""
    # Every run needs dozens of these tables, and `DataFrame.pivot` takes several times as long.
    chosen = scores["metric"].array == metric
    rows, splits = scores["split"].array[chosen].factorize()
    columns, methods = scores["method"].array[chosen].factorize()
    values = np.full((len(splits), len(methods)), np.nan)
    values[rows, columns] = scores["value"].to_numpy(float)[chosen]
    return pd.DataFrame(values, pd.Index(splits, name="split"), pd.Index(methods, name="method"))


def method_scores(scores: pd.DataFrame, method: str, metric: str) -> pd.Series:
    """One method's defined scores, indexed by split."""
    values = scores["value"].to_numpy(float)
    chosen = (scores["method"].array == method) & (scores["metric"].array == metric) & ~np.isnan(values)
    return pd.Series(values[chosen], pd.Index(scores["split"].array[chosen], name="split"), name="value")


def method_kinds(scores: pd.DataFrame) -> dict[str, str]:
    """By method: `stack`, `baseline` or `learner`."""
    first_rows = scores.drop_duplicates("method")
    return dict(zip(first_rows["method"], first_rows["kind"], strict=True))
