"""The tables and stock phrases that describe one run."""

import pandas as pd

from stacklab.core.lookups import METRICS, metric_of, metrics_for
from stacklab.core.names import SELECT_BEST
from stacklab.report.table import Bold, Table
from stacklab.stats.numbers import MISSING, counted, decimals_for, decimals_for_differences, interval, number, p_value
from stacklab.stats.scores import on_test_rows, scores_by_split, tied
from stacklab.storage.tables import RunResult


def metric_label(metric: str) -> str:
    """`test RMSE` for `test_rmse`."""
    return f"{metric.split('_')[0]} {metric_of(metric).label}"


def direction(metric: str) -> str:
    return f"{'higher' if metric_of(metric).higher_is_better else 'lower'} is better"


def gain_side(metric: str) -> str:
    """The sign of a difference that favours its first method."""
    return "positive" if metric_of(metric).higher_is_better else "negative"


def run_description(result: RunResult) -> str:
    manifest, splits = result.manifest, result.splits
    task = manifest.task if manifest.classes is None else f"{len(manifest.classes)} classes"
    sizes = f"{_size_range(splits['n_train'])} training and {_size_range(splits['n_test'])} test rows"
    return f"{manifest.dataset} ({task}), {counted(len(splits), 'split')} of {sizes}"


def _size_range(sizes: pd.Series) -> str:
    return f"{sizes.min():,}" if sizes.min() == sizes.max() else f"{sizes.min():,}–{sizes.max():,}"


def ranked_summary(result: RunResult) -> pd.DataFrame:
    """The summary of the run's test metric, indexed by method, the best first."""
    metric = on_test_rows(result.manifest.metric)
    best_is_lowest = not metric_of(metric).higher_is_better
    return _summary_of(result, metric).sort_values("mean", ascending=best_is_lowest, kind="stable")


def _summary_of(result: RunResult, metric: str) -> pd.DataFrame:
    return result.summary[result.summary["metric"] == metric].set_index("method")


def score_table(result: RunResult) -> Table:
    """The run's metric for every method. A column with nothing to say is left out."""
    label = METRICS[result.manifest.metric].label
    test = ranked_summary(result)
    cv = _summary_of(result, f"cv_{result.manifest.metric}")["mean"].reindex(test.index)
    decimals = decimals_for(test["mean"])
    columns = {"method": _method_names(result, test.index), f"test {label}": _numbers(test["mean"], decimals)}
    if test["ci_low"].notna().any():
        columns["95% interval"] = [interval(row.ci_low, row.ci_high, decimals) for row in test.itertuples()]
    if cv.notna().any():
        columns[f"cv {label}"] = _numbers(cv, decimals)
    if (test["n_splits"] < len(result.splits)).any():
        columns["splits"] = [f"{covered} of {len(result.splits)}" for covered in test["n_splits"]]
    return _from_columns(columns)


def every_metric_table(result: RunResult) -> Table:
    """Mean ± sd of each test metric, and the mean rank on the run's own."""
    ranked = ranked_summary(result)
    columns = {"method": _method_names(result, ranked.index)}
    for metric in metrics_for(result.manifest.task):
        summary = _summary_of(result, on_test_rows(metric.name)).reindex(ranked.index)
        decimals = decimals_for(summary["mean"])
        columns[f"test {metric.label}"] = [
            mean_and_sd(row.mean, row.sd, decimals) + coverage(row.n_splits, len(result.splits))
            for row in summary.itertuples()
        ]
    columns["mean rank"] = _numbers(ranked["mean_rank"], 1)
    return _from_columns(columns)


def mean_and_sd(mean: float, sd: float, decimals: int) -> str:
    return number(mean, decimals) if pd.isna(sd) else f"{number(mean, decimals)} ± {number(sd, decimals)}"


def coverage(covered: float, total: int) -> str:
    return f" ({covered:.0f} of {total})" if covered < total else ""


def split_table(result: RunResult) -> Table:
    """The run's test metric with a row per split. The best of each row is bold."""
    metric = on_test_rows(result.manifest.metric)
    scores = scores_by_split(result.scores, metric)[ranked_summary(result).index]
    decimals = decimals_for(scores.mean())
    rows = [[split, *best_in_bold(_numbers(row, decimals), row, metric)] for split, row in scores.iterrows()]
    return Table(["split", *scores.columns], rows)


def best_in_bold(texts: list[str], values: pd.Series, metric: str) -> list[str]:
    best = values.max() if metric_of(metric).higher_is_better else values.min()
    return [Bold(text) if tie else text for text, tie in zip(texts, tied(values.to_numpy(), best), strict=True)]


def rivals(result: RunResult) -> list[str]:
    """Every method but the headline: `select_best`, the other baseline, and then the best first."""
    kinds = ranked_summary(result)["kind"].drop(result.manifest.headline, errors="ignore")
    return sorted(kinds.index, key=lambda name: (name != SELECT_BEST, kinds[name] != "baseline"))


def comparison_table(result: RunResult) -> Table:
    """The rows of comparisons.csv for the run's metric, each stack's in the order of `rivals`."""
    comparisons = result.comparisons[result.comparisons["metric"] == on_test_rows(result.manifest.metric)]
    order = [*comparisons["method"].unique(), *rivals(result)]
    ordered = comparisons.sort_values(["method", "baseline"], key=lambda names: names.map(order.index))
    return difference_table(ordered, ["method", "baseline"])


def difference_table(differences: pd.DataFrame, names: list[str]) -> Table:
    """Rows shaped like those of comparisons.csv, labelled by the columns `names`."""
    columns = {name: list(differences[name]) for name in names}
    same_units = "dataset" if "dataset" in differences.columns else "metric"
    decimals = {
        units: decimals_for_differences(alike["mean_diff"], alike["ci_low"], alike["ci_high"])
        for units, alike in differences.groupby(same_units)
    }
    rows = [(row, decimals[getattr(row, same_units)]) for row in differences.itertuples()]
    columns["difference"] = [number(row.mean_diff, places, signed=True) for row, places in rows]
    if differences["p_value"].notna().any():
        columns["95% interval"] = [interval(row.ci_low, row.ci_high, places, signed=True) for row, places in rows]
        columns["p"] = [p_value(value) for value in differences["p_value"]]
        columns["Holm p"] = [p_value(value) for value in differences["p_holm"]]
    columns["W-T-L"] = [f"{row.wins}-{row.ties}-{row.losses}" for row, _ in rows]
    return _from_columns(columns, text_columns=len(names))


def failure_table(result: RunResult) -> Table:
    """A row for each learner and cause."""
    causes = result.failures.fillna({"message": MISSING}).groupby(["learner", "message"], sort=False)["split"].unique()
    rows = [[learner, message, ", ".join(splits)] for (learner, message), splits in causes.items()]
    return Table(["learner", "message", "splits"], rows, text_columns=3)


def provenance_table(result: RunResult) -> Table:
    manifest = result.manifest
    work = f"{counted(manifest.member_fits, 'work unit')} computed and {manifest.cache_hits:,} read from the cache"
    facts = {
        "run": result.run_id,
        "work": f"{work}, in {manifest.seconds:,.1f} s",
        "data fingerprint": manifest.data_fingerprint,
        "code fingerprint": manifest.code_fingerprint,
        "git commit": manifest.git_commit,
        "versions": ", ".join(f"{package} {version}" for package, version in manifest.versions.items()),
    }
    return Table(["fact", "value"], [[name, value] for name, value in facts.items() if value], text_columns=2)


def _method_names(result: RunResult, methods: pd.Index) -> list[str]:
    return [Bold(method) if method == result.manifest.headline else method for method in methods]


def _numbers(values: pd.Series, decimals: int) -> list[str]:
    return [number(value, decimals) for value in values]


def _from_columns(columns: dict[str, list[str]], text_columns: int = 1) -> Table:
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)], text_columns)
