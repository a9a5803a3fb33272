"""Two methods compared split by split."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from stacklab.core.lookups import metric_of
from stacklab.stats.inference import ALPHA, estimate_mean, holm, overlap_of
from stacklab.stats.scores import method_kinds, method_scores, on_test_rows, scores_by_split, tied
from stacklab.storage.tables import COLUMNS

Outcome = Literal["better", "worse", "not shown"]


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
    by_split: pd.Series = field(compare=False, repr=False)

    @property
    def n_splits(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def gain(self) -> float:
        """The mean difference, signed so that more is better."""
        return self.mean_diff if metric_of(self.metric).higher_is_better else -self.mean_diff

    @property
    def outcome(self) -> Outcome:
        if np.isnan(self.p_value) or self.p_value >= ALPHA:
            return "not shown"
        return "better" if self.gain > 0 else "worse"


def paired_difference(
    scores: pd.DataFrame, splits: pd.DataFrame, independent: bool, method: str, baseline: str, metric: str
) -> PairedDifference:
    """Compare two methods of a table of scores on `metric`, such as `test_rmse`."""
    metric = on_test_rows(metric)
    ours, theirs = (method_scores(scores, name, metric) for name in (method, baseline))
    return compare_scores(ours, theirs, splits, independent, metric)


def compare_scores(
    method: pd.Series, baseline: pd.Series, splits: pd.DataFrame, independent: bool, metric: str
) -> PairedDifference:
    """Compare two series of scores, each indexed by split."""
    differences = _differences_by_split(method, baseline)
    values = differences.to_numpy()
    estimate = estimate_mean(values, overlap_of(splits, differences.index, independent))
    gains = values if metric_of(metric).higher_is_better else -values
    wins, ties, losses = int((gains > 0).sum()), int((gains == 0).sum()), int((gains < 0).sum())
    return PairedDifference(
        metric, estimate.mean, estimate.ci_low, estimate.ci_high, estimate.p_value, wins, ties, losses, differences
    )


def _differences_by_split(method: pd.Series, baseline: pd.Series) -> pd.Series:
    method, baseline = method.align(baseline, join="inner")
    ours, theirs = method.to_numpy(), baseline.to_numpy()
    return pd.Series(np.where(tied(ours, theirs), 0.0, ours - theirs), index=method.index).dropna()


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
                rows.append({"method": stack, "baseline": rival, **vars(difference)})
    comparisons = pd.DataFrame(rows, columns=COLUMNS["comparisons"])
    comparisons["p_holm"] = comparisons.groupby("metric")["p_value"].transform(lambda p: holm(p.to_numpy(float)))
    return comparisons
