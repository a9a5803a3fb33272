"""Two methods compared split by split."""

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np
import pandas as pd

from stacklab.metrics import metric_of
from stacklab.results.tables import COLUMNS
from stacklab.stats.inference import ALPHA, estimate_mean, holm, overlap_of
from stacklab.stats.scores import method_kinds, on_test_rows, scores_by_split

Outcome = Literal["better", "worse", "not shown"]

# The same predictions reached by two routes differ in their last bits, which must count as neither win nor loss.
ROUNDING_ERROR = 1e-12


@dataclass(frozen=True)
class PairedDifference:
    """Method minus baseline, over the splits on which both have a score. A win is a better score."""

    metric: str
    mean_diff: float
    ci_low: float
    ci_high: float
    p_value: float
    wins: int
    ties: int
    losses: int

    @property
    def n_splits(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def outcome(self) -> Outcome:
        if np.isnan(self.p_value) or self.p_value >= ALPHA:
            return "not shown"
        return "better" if (self.mean_diff > 0) == metric_of(self.metric).higher_is_better else "worse"


def paired_difference(
    scores: pd.DataFrame, splits: pd.DataFrame, independent: bool, method: str, baseline: str, metric: str
) -> PairedDifference:
    """Compare two methods of a table of scores on `metric`, such as `test_rmse`."""
    metric = on_test_rows(metric)
    table = scores_by_split(scores, metric)
    absent = pd.Series(np.nan, index=table.index)
    return compare_scores(table.get(method, absent), table.get(baseline, absent), splits, independent, metric)


def compare_scores(
    method: pd.Series, baseline: pd.Series, splits: pd.DataFrame, independent: bool, metric: str
) -> PairedDifference:
    """Compare two series of scores, each indexed by split."""
    differences = differences_by_split(method, baseline)
    values = differences.to_numpy()
    estimate = estimate_mean(values, overlap_of(splits, differences.index, independent))
    gains = values if metric_of(metric).higher_is_better else -values
    wins, ties, losses = int((gains > 0).sum()), int((gains == 0).sum()), int((gains < 0).sum())
    return PairedDifference(
        metric, estimate.mean, estimate.ci_low, estimate.ci_high, estimate.p_value, wins, ties, losses
    )


def differences_by_split(method: pd.Series, baseline: pd.Series) -> pd.Series:
    method, baseline = method.align(baseline, join="inner")
    tied = np.isclose(method.to_numpy(), baseline.to_numpy(), rtol=ROUNDING_ERROR, atol=0)
    return pd.Series(np.where(tied, 0.0, method - baseline), index=method.index).dropna()


def compare_methods(scores: pd.DataFrame, splits: pd.DataFrame, independent: bool) -> pd.DataFrame:
    """The table of comparisons.csv: every stack against each baseline and learner, on every test metric."""
    kinds = method_kinds(scores)
    stacks = [method for method in kinds if kinds[method] == "stack"]
    rivals = [method for kind in ("baseline", "learner") for method in kinds if kinds[method] == kind]
    rows = []
    for metric in (name for name in scores["metric"].unique() if name.startswith("test_")):
        table = scores_by_split(scores, metric).reindex(columns=list(kinds))
        for stack in stacks:
            for rival in rivals:
                difference = compare_scores(table[stack], table[rival], splits, independent, metric)
                rows.append({"method": stack, "baseline": rival, **asdict(difference)})
    comparisons = pd.DataFrame(rows, columns=COLUMNS["comparisons"])
    comparisons["p_holm"] = comparisons.groupby("metric")["p_value"].transform(lambda p: holm(p.to_numpy(float)))
    return comparisons
