"""The tables and stock phrases that describe one run."""

import shlex

import numpy as np
import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.core.names import SELECT_BEST
from stacklab.report.numbers import MISSING, counted, decimals_for, decimals_for_differences, interval, number, p_value
from stacklab.report.table import Bold, TextTable
from stacklab.stats.scores import Cell, cell_of, metric_of_run, scores_by_split, tied
from stacklab.stats.settings import every_setting
from stacklab.storage.tables import RunResult

_MAIN_KEYS = (
    *(
        "experiment",
        "learners",
        "layers",
        "meta",
        "metric",
        "threshold",
        "costs.false_positive",
        "costs.false_negative",
    ),
    *("splits", "splits.n", "splits.test_size", "folds", "folds.k", "tuning", "tuning.trials", "budget"),
    *("data.positive", "data.event", "data.horizon", "data.quantiles", "data.drop", "data.keep"),
    *("data.groups", "data.time", "data.weight", "seed"),
)


def gain_side(metric: Metric) -> str:
    """The sign of a difference that favours its first method."""
    return "positive" if metric.higher_is_better else "negative"


def run_description(result: RunResult) -> str:
    """A line that names the run's dataset, task and splits."""
    splits = result.splits
    if result.side == "cv":
        return f"{result.manifest.dataset} ({result.task}), fitted on all {splits['n_train'].max():,} rows"
    sizes = f"{_size_range(splits['n_train'])} training and {_size_range(splits['n_test'])} test rows"
    return f"{result.manifest.dataset} ({result.task}), {counted(len(splits), 'split')} of {sizes}"


def subject(result: RunResult) -> dict[str, str]:
    """What the run was about, and when it was made. Facts that an older result lacks are left out."""
    data, manifest = result.config.get("data", {}), result.manifest
    target = data.get("target") or ""
    facts = {
        "target": f"log1p of {target}" if data.get("target_transform") else target,
        "data": data.get("path") or manifest.dataset,
        "test file": data.get("test") or "",
        "date": manifest.started[:16].replace("T", " "),
        "settings": _main_settings(result),
        "command": _command(result),
        "to repeat it": result.rerun_command,
    }
    return {name: value for name, value in facts.items() if value}


def _main_settings(result: RunResult) -> str:
    settings = every_setting(result)
    return shlex.join(f"{key}={settings[key]}" for key in _MAIN_KEYS if settings.get(key) not in (None, "null", "[]"))


def _command(result: RunResult) -> str:
    """It starts as the command that repeats the run does, since a clone has no `stacklab` on PATH."""
    words = shlex.split(result.manifest.command)
    return shlex.join([*(shlex.split(result.rerun_command) or words)[:1], *words[1:]]) if words else ""


def _size_range(sizes: pd.Series) -> str:
    return f"{sizes.min():,}" if sizes.min() == sizes.max() else f"{sizes.min():,}–{sizes.max():,}"


def ranked_summary(result: RunResult) -> pd.DataFrame:
    """The summary of the run's test metric, indexed by method, the best first."""
    summary = _summary_of(result, f"{result.side}_{result.manifest.metric}")
    return summary.sort_values("mean", ascending=not metric_of_run(result).higher_is_better, kind="stable")


def _summary_of(result: RunResult, metric: str) -> pd.DataFrame:
    return result.summary[result.summary["metric"] == metric].set_index("method")


def score_table(result: RunResult) -> TextTable:
    """The run's metric for every method. Empty columns are left out."""
    label, test = metric_of_run(result).label, ranked_summary(result)
    cv = _summary_of(result, f"cv_{result.manifest.metric}")["mean"].reindex(test.index)
    decimals = decimals_for(test["mean"])
    columns = {"method": _method_names(result, test.index), f"{result.side} {label}": _numbers(test["mean"], decimals)}
    if test["ci_low"].notna().any():
        ends = np.clip(test[["ci_low", "ci_high"]].to_numpy(), *metric_of_run(result).limits)
        columns["95% interval"] = [interval(low, high, decimals) for low, high in ends]
    if cv.notna().any():
        columns[f"cv {label}"] = _numbers(cv, decimals)
    for metric in _asked_for(result):
        means = _summary_of(result, f"{result.side}_{metric.name}")["mean"].reindex(test.index)
        columns[f"{result.side} {metric.label}"] = _numbers(means, decimals_for(means))
    if (test["n_splits"] < len(result.splits)).any():
        columns["splits"] = [f"{covered} of {len(result.splits)}" for covered in test["n_splits"]]
    return _from_columns(columns)


def _asked_for(result: RunResult) -> list[Metric]:
    """The metrics to show beside the run's own: those that the user added, and those that are only reported."""
    others = [metric for metric in result.manifest.metrics.values() if metric.name != result.manifest.metric]
    extra, usual = result.config.get("extra_metrics", []), [metric.name for metric in result.task.metrics]
    return [metric for metric in others if metric.name in extra or metric.name not in usual or metric.only_reported]


def every_metric_table(result: RunResult) -> TextTable:
    """Mean ± sd of each test metric, and the mean rank on the run's own."""
    ranked = ranked_summary(result)
    columns = {"method": _method_names(result, ranked.index)}
    for metric in result.manifest.metrics.values():
        cells = [cell_of(result, method, metric) for method in ranked.index]
        decimals = decimals_for(cell.scores.mean() for cell in cells)
        columns[f"test {metric.label}"] = [mean_and_sd(cell, decimals) for cell in cells]
    columns["mean rank"] = _numbers(ranked["mean_rank"], 1)
    return _from_columns(columns)


def mean_and_sd(cell: Cell, decimals: int) -> str:
    mean, sd, *_ = cell.estimate
    return number(mean, decimals) + ("" if pd.isna(sd) else f" ± {number(sd, decimals)}") + coverage(cell)


def coverage(cell: Cell) -> str:
    """A remark such as `(3 of 4)` if some splits have no score."""
    return f" ({len(cell.scores)} of {len(cell.run.splits)})" if len(cell.scores) < len(cell.run.splits) else ""


def split_table(result: RunResult) -> TextTable:
    """The run's test metric with a row per split. The best of each row is bold."""
    metric = metric_of_run(result)
    scores = scores_by_split(result.scores, f"test_{metric.name}")[ranked_summary(result).index]
    decimals = decimals_for(scores.mean())
    rows = [[split, *best_in_bold(_numbers(row, decimals), row, metric)] for split, row in scores.iterrows()]
    return TextTable(["split", *scores.columns], rows)


def best_in_bold(texts: list[str], values: pd.Series, metric: Metric) -> list[str]:
    best = values.max() if metric.higher_is_better else values.min()
    return [Bold(text) if tie else text for text, tie in zip(texts, tied(values.to_numpy(), best), strict=True)]


def rivals(result: RunResult) -> list[str]:
    """Every method but the headline: `select_best`, the other baseline, and then the best first."""
    kinds = ranked_summary(result)["kind"].drop(result.manifest.headline, errors="ignore")
    return sorted(kinds.index, key=lambda name: (name != SELECT_BEST, kinds[name] != "baseline"))


def paired_table(result: RunResult) -> TextTable:
    """The rows of comparisons.csv for the run's metric, each stack's in the order of `rivals`."""
    comparisons = result.comparisons[result.comparisons["metric"] == f"test_{result.manifest.metric}"]
    order = [*comparisons["method"].unique(), *rivals(result)]
    ordered = comparisons.sort_values(["method", "baseline"], key=lambda names: names.map(order.index))
    return difference_table(ordered, ["method", "baseline"])


def difference_table(differences: pd.DataFrame, names: list[str], digits: int | None = None) -> TextTable:
    """Rows shaped like those of comparisons.csv, labelled by the columns `names`."""
    columns = {name: list(differences[name]) for name in names}
    same_units = "dataset" if "dataset" in differences.columns else "metric"
    decimals = {
        units: decimals_for_differences(alike[["mean_diff", "ci_low", "ci_high"]].to_numpy())
        for units, alike in differences.groupby(same_units)
    }
    rows = [(row, decimals[getattr(row, same_units)] if digits is None else digits) for row in differences.itertuples()]
    columns["difference"] = [number(row.mean_diff, places, signed=True) for row, places in rows]
    if differences["p_value"].notna().any():
        columns["95% interval"] = [interval(row.ci_low, row.ci_high, places, signed=True) for row, places in rows]
    return tested_table(columns, differences, text_columns=len(names))


def tested_table(columns: dict[str, list[str]], tests: pd.DataFrame, text_columns: int) -> TextTable:
    """The columns, followed by the tests' p-values if there are any, and their wins, ties and losses."""
    if tests["p_value"].notna().any():
        columns = columns | {"p": list(map(p_value, tests["p_value"])), "Holm p": list(map(p_value, tests["p_holm"]))}
    records = [f"{test.wins}-{test.ties}-{test.losses}" for test in tests.itertuples()]
    return _from_columns(columns | {"W-T-L": records}, text_columns)


def failure_table(result: RunResult) -> TextTable:
    """A row for each learner and cause."""
    causes = result.failures.fillna({"message": MISSING}).groupby(["learner", "message"], sort=False)["split"].unique()
    rows = [[learner, _which_splits(result, list(splits)), message] for (learner, message), splits in causes.items()]
    return TextTable(["learner", "failed on", "message"], rows, text_columns=3)


def share_of_splits(result: RunResult, count: int) -> str:
    total = len(result.splits)
    return f"{count} of {total} splits" if count < total else "every split" if total > 1 else "the only split"


def _which_splits(result: RunResult, splits: list[str]) -> str:
    names = f" (named {', '.join(splits)})" if len(splits) < len(result.splits) else ""
    return share_of_splits(result, len(splits)) + names


def _method_names(result: RunResult, methods: pd.Index) -> list[str]:
    return [Bold(method) if method == result.manifest.headline else method for method in methods]


def _numbers(values: pd.Series, decimals: int) -> list[str]:
    return [number(value, decimals) for value in values]


def _from_columns(columns: dict[str, list[str]], text_columns: int = 1) -> TextTable:
    return TextTable(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], text_columns)
