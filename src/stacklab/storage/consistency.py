"""Detecting a truncated result file by comparing it with the other files. This needs no recorded lengths."""

import html
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from stacklab.storage.lengths import damaged
from stacklab.storage.tables import COLUMNS, RunResult

_BY_SPLIT = ("scores", "members", "weights", "contributions", "trials", "studies", "thresholds", "importance")
_ALIKE_IN_EVERY_SPLIT = {
    "members": ["learner"],
    "contributions": ["learner", "metric"],
    "trials": ["learner"],
    "thresholds": ["method"],
    "importance": ["method", "feature"],
}

Fault = tuple[str, str]
"""A file's name, and what is wrong with it."""


def check_consistent(result: RunResult, folder: Path) -> None:
    checks = (_open_lines, _short_config, _missing_splits, _unlike_summary, _short_last_split)
    for find in (*checks, _short_weights, _short_comparisons):
        for name, how in find(result, folder):
            if (folder / name).exists():  # An optional table may be absent.
                raise damaged(folder / name, how)


def _open_lines(_: RunResult, folder: Path) -> Iterator[Fault]:
    for name in ("config.yaml", *(f"{table}.csv" for table in COLUMNS)):
        if (folder / name).exists() and not (folder / name).read_bytes().endswith(b"\n"):
            yield name, "it ends in the middle of a line"


def _short_config(result: RunResult, folder: Path) -> Iterator[Fault]:
    """Detect a truncated config. Its definitions come last, and the report shows all of it."""
    metas = result.config.get("meta_learner") or {}
    if len(metas) < result.scores.query("kind == 'stack'")["method"].nunique() or not all(metas.values()):
        yield "config.yaml", "it lacks the definition of a meta-learner"
    if (report := folder / "report.html").exists():
        shown = html.unescape(report.read_text("utf-8", "replace").rpartition("<pre>")[2].partition("</pre>")[0])
        if shown != (text := (folder / "config.yaml").read_text("utf-8")) and shown.startswith(text):
            yield "config.yaml", "it ends before the config in report.html does"


def _missing_splits(result: RunResult, _: Path) -> Iterator[Fault]:
    if len(result.splits) < len(every := result.manifest.split_fingerprints):
        yield "splits.csv", f"it has {len(result.splits)} of the run's {len(every)} splits"
    for name in _BY_SPLIT:
        found, is_always_filled = set(getattr(result, name)["split"]), name in ("scores", "members")
        expected = every.keys() if is_always_filled else _splits_like(found, result)
        if missing := [split for split in expected if split not in found]:
            yield f"{name}.csv", f"it has nothing of split '{missing[0]}'"


def _unlike_summary(result: RunResult, _: Path) -> Iterator[Fault]:
    scored = result.scores.groupby(["method", "metric"])["value"].count()
    summarised = result.summary.set_index(["method", "metric"])["n_splits"]
    if any(scored.get(key, 0) < count for key, count in summarised.items()):
        yield "scores.csv", "it has fewer scores than summary.csv counts"
    if any(count and key not in summarised.index for key, count in scored.items()):
        yield "summary.csv", "it lacks a method or a metric of scores.csv"


def _short_last_split(result: RunResult, _: Path) -> Iterator[Fault]:
    last = result.splits["split"].iloc[-1]
    earlier = [split for split in _splits_like([last], result) if split != last]
    for name, keys in _ALIKE_IN_EVERY_SPLIT.items() if earlier else ():
        table = getattr(result, name)
        in_all = set.intersection(*(_distinct(table[table["split"] == split], keys) for split in earlier))
        if in_all - _distinct(table[table["split"] == last], keys):
            yield f"{name}.csv", f"it lacks rows of split '{last}' that every other split has"


def _short_weights(result: RunResult, _: Path) -> Iterator[Fault]:
    """Detect truncated weights. Those of `average` come last in each split, and sum to 1."""
    of_average = result.weights[result.weights["method"] == "average"]
    sums = of_average.groupby("split")["weight"].sum().reindex(result.splits["split"], fill_value=0).astype(float)
    if len(sums) > 1 and np.allclose(sums.iloc[:-1], 1) and not np.isclose(sums.iloc[-1], 1):
        yield "weights.csv", f"it lacks weights of split '{sums.index[-1]}'"


def _short_comparisons(result: RunResult, _: Path) -> Iterator[Fault]:
    tested = [f"test_{name}" for name, metric in result.manifest.metrics.items() if not metric.only_reported]
    scored = result.scores[result.scores["metric"].isin(tested)].dropna(subset="value")
    for metric, scores in scored.groupby("metric"):
        stacks, others = (scores[(scores["kind"] == "stack") == wanted]["method"].nunique() for wanted in (True, False))
        if (result.comparisons["metric"] == metric).sum() < stacks * others:
            yield "comparisons.csv", f"it does not set each stack against every other method on {metric}"


def _splits_like(splits: Iterable[str], result: RunResult) -> list[str]:
    """The splits on which the same learners failed as on one of these. Other splits may rightly have fewer rows."""
    failures = result.failures
    failed = {
        split: set(failures["learner"][failures["split"] == split]) for split in result.manifest.split_fingerprints
    }
    known = [failed.get(split) for split in splits]
    return [split for split, learners in failed.items() if learners in known]


def _distinct(table: pd.DataFrame, keys: list[str]) -> set[tuple]:
    return set(table[keys].itertuples(index=False, name=None))
