"""Two methods compared split by split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal

import numpy as np
import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.stats.by_rows import RowTests
from stacklab.stats.inference import ALPHA, estimate_mean, holm, p_values_of
from stacklab.stats.scores import Cell, cell_of, keys_of_splits, method_kinds, metric_of_run, scores_by_split, tied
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


def p_values_of_pairs(cells: Sequence[Cell], metric: Metric) -> np.ndarray:
    """A matrix with the test of each cell against each later one, and NaN elsewhere.

    Each is the test of `compare_scores` on the splits that the two share. Sweeps have thousands of such pairs.
    """
    table = pd.DataFrame([cell.by_rows for cell in cells])
    scores, sizes = table.to_numpy(float), _sizes_of_splits(cells).loc[table.columns].to_numpy(float)
    independent = np.array([cell.run.manifest.independent_splits for cell in cells])
    p_values = np.full((len(cells), len(cells)), np.nan)
    for first, cell in enumerate(cells):
        later = slice(first + 1, None)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            differences = np.where(tied(scores[first], scores[later]), 0.0, scores[first] - scores[later])
            shared = ~np.isnan(differences)
            counts, (trained, tested) = shared.sum(axis=1), (shared @ sizes).T
            means = differences.sum(axis=1, where=shared) / counts
            variances = ((differences - means[:, None]) ** 2).sum(axis=1, where=shared) / (counts - 1)
            overlap = np.where(independent[first] & independent[later], 0.0, tested / trained)
            errors = np.sqrt(variances * (1 / counts + overlap))
        p_values[first, later] = p_values_of(means, errors, counts - 1)
        for second, other in enumerate(cells[later], start=first + 1):
            if other.run is cell.run and len(cell.run.manifest.split_fingerprints) == 1:
                p_values[first, second] = difference_within(cell.run, cell.method, other.method, metric).p_value
    return p_values


def _sizes_of_splits(cells: Sequence[Cell]) -> pd.DataFrame:
    """The training rows and the test rows, by the key of a split."""
    sizes = {}
    for run in (cell.run for cell in cells):
        keys, splits = keys_of_splits(run), run.splits
        for split, *own in zip(splits["split"], splits["n_train"], splits["n_test"], strict=True):
            sizes[keys[split]] = own
    return pd.DataFrame(sizes).T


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
                return on_rows(difference, test.ci_low, test.ci_high, test.p_value)
            if (test.method, test.baseline) == (rival, method):
                return on_rows(difference, -test.ci_high, -test.ci_low, test.p_value)
    return difference


def on_rows(difference: PairedDifference, low: float, high: float, p_value: float) -> PairedDifference:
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
                difference = on_rows(difference, *by_rows[metric.name].difference(stack, rival)[2:])
            rows.append({"method": stack, "baseline": rival, **vars(difference)})
    table = table_of_tests(rows, COLUMNS["comparisons"])
    return table.assign(p_holm=holm_within(table, "metric"))


def holm_within(tests: pd.DataFrame, column: str) -> pd.Series:
    """Each p-value, adjusted over the rows that agree in that column."""
    return tests.groupby(column)["p_value"].transform(lambda p: holm(p.to_numpy(float)))


def table_of_tests(rows: list[dict], columns: list[str]) -> pd.DataFrame:
    """Each row has the fields of a `PairedDifference`."""
    return pd.DataFrame([row | {"metric": f"test_{row['metric'].name}"} for row in rows], columns=columns)
