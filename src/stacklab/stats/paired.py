"""Two methods compared split by split."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.stats.by_rows import RowTests
from stacklab.stats.inference import ALPHA, estimate_mean, holm
from stacklab.stats.scores import cell_of, method_kinds, metric_of_run, scores_by_split, tied
from stacklab.storage.tables import COLUMNS, Manifest, RunResult

Outcome = Literal["better", "worse", "not shown"]


@dataclass(frozen=True)
class PairedDifference:
    """Method minus baseline, over the splits on which both have a score. A win is a better score."""

    metric: Metric
    mean_diff: float
    ci_low: float
    ci_high: float
    p_value: float
    wins: int
    ties: int
    losses: int
    by_split: pd.Series = field(compare=False, repr=False)
    baseline_mean: float = np.nan
    basis: Literal["splits", "rows"] = "splits"
    """What the interval and the p-value come from."""

    @property
    def n_splits(self) -> int:
        return self.wins + self.ties + self.losses

    @property
    def gain(self) -> float:
        """The mean difference, signed so that more is better."""
        return self.mean_diff if self.metric.higher_is_better else -self.mean_diff

    @property
    def outcome(self) -> Outcome:
        if np.isnan(self.p_value) or self.p_value >= ALPHA:
            return "not shown"
        return "better" if self.gain > 0 else "worse"


def compare_scores(
    method: pd.Series, baseline: pd.Series, splits: pd.DataFrame, independent: bool, metric: Metric
) -> PairedDifference:
    """Compare two series of test scores, each indexed by split."""
    method, baseline = method.align(baseline, join="inner")
    ours, theirs = method.to_numpy(), baseline.to_numpy()
    differences = pd.Series(np.where(tied(ours, theirs), 0.0, ours - theirs), index=method.index).dropna()
    mean, _, low, high, p_value = estimate_mean(differences, splits, independent)
    gains = differences.to_numpy() if metric.higher_is_better else -differences.to_numpy()
    wins, ties, losses = int((gains > 0).sum()), int((gains == 0).sum()), int((gains < 0).sum())
    baseline_mean = baseline[differences.index].mean()
    return PairedDifference(metric, mean, low, high, p_value, wins, ties, losses, differences, float(baseline_mean))


def headline_against(result: RunResult, rival: str) -> PairedDifference:
    """The headline stack minus another method, on the run's metric."""
    return difference_within(result, result.manifest.headline, rival, metric_of_run(result))


def difference_within(result: RunResult, method: str, rival: str, metric: Metric) -> PairedDifference:
    """Compare two methods of one run. For a run of one split, use the test on rows that the run stored."""
    ours, theirs = (cell_of(result, name, metric).scores for name in (method, rival))
    difference = compare_scores(ours, theirs, result.splits, result.manifest.independent_splits, metric)
    for test in result.comparisons.itertuples() if len(result.splits) == 1 else []:
        if test.basis == "rows" and test.metric == f"test_{metric.name}":
            if (test.method, test.baseline) == (method, rival):
                return _on_rows(difference, test.ci_low, test.ci_high, test.p_value)
            if (test.method, test.baseline) == (rival, method):
                return _on_rows(difference, -test.ci_high, -test.ci_low, test.p_value)
    return difference


def _on_rows(difference: PairedDifference, low: float, high: float, p_value: float) -> PairedDifference:
    return replace(difference, ci_low=low, ci_high=high, p_value=p_value, basis="rows")


def contributions(result: RunResult) -> dict[str, PairedDifference]:
    """By learner, the most helpful first: the headline stack's test score minus its score without that learner."""
    metric = metric_of_run(result)
    whole = cell_of(result, result.manifest.headline, metric).scores
    without = scores_by_split(result.contributions.rename(columns={"learner": "method"}), f"test_{metric.name}")
    changes = {
        learner: compare_scores(whole, scores, result.splits, result.manifest.independent_splits, metric)
        for learner, scores in without.dropna(axis="columns", how="all").items()
    }
    return dict(sorted(changes.items(), key=lambda pair: -pair[1].gain))


def compare_methods(
    scores: pd.DataFrame, splits: pd.DataFrame, manifest: Manifest, by_rows: Mapping[str, RowTests] | None = None
) -> pd.DataFrame:
    """The table of comparisons.csv: every stack against each baseline and learner, on every test metric.

    A run of one split has tests `by_rows`, for each metric.
    """
    kinds = method_kinds(scores)
    stacks = [method for method in kinds if kinds[method] == "stack"]
    rivals = [method for kind in ("baseline", "learner") for method in kinds if kinds[method] == kind]
    rows = []
    for metric in (metric for metric in manifest.metrics.values() if not metric.only_reported):
        table = scores_by_split(scores, f"test_{metric.name}").reindex(columns=list(kinds))
        for stack, rival in product(stacks, rivals if len(table) else []):
            difference = compare_scores(table[stack], table[rival], splits, manifest.independent_splits, metric)
            if by_rows and difference.n_splits:
                difference = _on_rows(difference, *by_rows[metric.name].difference(stack, rival)[2:])
            rows.append({"method": stack, "baseline": rival, **vars(difference)})
    return adjusted_tests(rows, COLUMNS["comparisons"], family="metric")


def adjusted_tests(rows: list[dict], columns: list[str], family: str) -> pd.DataFrame:
    """A table of paired differences, in which `p_holm` adjusts over the rows that agree in the column `family`."""
    table = pd.DataFrame([row | {"metric": f"test_{row['metric'].name}"} for row in rows], columns=columns)
    return table.assign(p_holm=table.groupby(family)["p_value"].transform(lambda p: holm(p.to_numpy(float))))
