"""Methods of different runs compared on the test rows of the one split that the runs share."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from stacklab.core.errors import StacklabError, collected_warnings
from stacklab.core.metrics import Metric
from stacklab.core.rows import Rows
from stacklab.core.scorers import metric_from
from stacklab.core.task_folders import module_of
from stacklab.core.threshold import decided
from stacklab.stats.by_rows import RESAMPLES, RowTests
from stacklab.stats.inference import Estimate
from stacklab.stats.scores import Cell
from stacklab.storage.tables import RunResult, SplitPredictions


class SharedSplits:
    """The tests on rows between named cells. Runs of several splits, or without their predictions, take no part."""

    def __init__(self, cells: Mapping[str, Cell], metric: Metric) -> None:
        alike: dict[tuple[str, ...], dict[str, Cell]] = defaultdict(dict)
        for name, cell in cells.items():
            if _can_be_tested(cell.run):
                manifest = cell.run.manifest
                alike[(*manifest.split_fingerprints.values(), *(manifest.classes or []))][name] = cell
        self._tests: dict[str, RowTests] = {}
        for group in alike.values():
            if len({id(cell.run) for cell in group.values()}) > 1 and (tests := _row_tests(group, metric)):
                self._tests |= dict.fromkeys(group, tests)

    def __bool__(self) -> bool:
        return bool(self._tests)

    def difference(self, name: str, other: str) -> Estimate | None:
        tests = self._tests.get(name)
        return tests.difference(name, other) if tests and tests is self._tests.get(other) else None


def _can_be_tested(run: RunResult) -> bool:
    """An older result does not say which of its rows belong together, and a test that ignored it would mislead."""
    if len(run.splits) > 1 or not run.predictions:
        return False
    data = run.config.get("data", {})
    return _files(run).test_units is not None or not (data.get("groups") or data.get("time"))


def _files(run: RunResult) -> SplitPredictions:
    return next(iter(run.predictions.values()))


def _row_tests(cells: Mapping[str, Cell], described: Metric) -> RowTests | None:
    runs = [cell.run for cell in cells.values()]
    rows = _test_rows(runs)
    if (metric := _computable(described, runs[0], rows)) is None:
        return None
    predictions = {name: _as_scored(cell, metric) for name, cell in cells.items()}
    return RowTests(rows, predictions, metric, seed=0, resamples=RESAMPLES)


def _test_rows(runs: list[RunResult]) -> Rows:
    """Where the runs group the rows in different ways, the coarsest way counts."""
    files, task = _files(runs[0]), runs[0].task
    units = [table for run in runs if (table := _files(run).test_units) is not None]
    groups, time = (
        min((table[name].to_numpy() for table in units if name in table), key=_distinct, default=None)
        for name in ("group", "time")
    )
    weights = None if files.row_weights is None else files.weights_of(files.test["row"], of_test=True)
    return Rows(None, task.coded(files.test), task, weights, groups, time)


def _distinct(values: np.ndarray) -> int:
    return len(np.unique(values))


def _computable(metric: Metric, run: RunResult, rows: Rows) -> Metric | None:
    """A result only describes its metrics. None for a scorer of the user's, since comparing runs none of their code."""
    if metric.name in run.config.get("scorer", {}):
        return None
    if metric.name == "cost" and (decisions := module_of(type(rows.task), "decisions")):
        return decisions.cost_metric(**run.config["costs"], positive=rows.task.positive_label)
    is_log = run.config.get("data", {}).get("target_transform") == "log1p"
    try:
        with collected_warnings():  # The run has given them already.
            return metric_from(metric.name, rows, is_log=is_log)
    except StacklabError:  # Such as a scorer that scikit-learn has since dropped.
        return None


def _as_scored(cell: Cell, metric: Metric) -> np.ndarray:
    test, task, thresholds = _files(cell.run).test, cell.run.task, cell.run.thresholds
    predictions = test[task.columns(cell.method)].to_numpy(float)
    cuts = thresholds.loc[thresholds["method"] == cell.method, "threshold"]
    if metric.takes != "label" or cuts.empty:
        return predictions
    return decided(Rows(None, task.coded(test), task), predictions, cuts.iloc[0])
