"""What a run produces. Statistics, reports and comparisons read nothing else."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from stacklab.core.metrics import Metric
from stacklab.core.task import Task
from stacklab.core.task_folders import task_named

COLUMNS = {
    "scores": ["split", "method", "kind", "metric", "value"],
    "weights": ["split", "method", "member", "weight"],
    "summary": ["method", "kind", "metric", "mean", "sd", "ci_low", "ci_high", "mean_rank", "n_splits"],
    "comparisons": [
        *("method", "baseline", "metric", "mean_diff", "ci_low", "ci_high"),
        *("p_value", "p_holm", "wins", "ties", "losses", "basis"),
    ],
    "splits": ["split", "n_train", "n_test"],
    "members": ["split", "member", "learner", "params", "seconds"],
    "contributions": ["split", "learner", "metric", "value"],
    "trials": ["split", "learner", "fold", "trial", "state", "value", "params", "seconds", "chosen"],
    "studies": ["split", "learner", "fold", "kept_start", "edges"],
    "failures": ["split", "learner", "fold", "message"],
    "thresholds": ["split", "method", "threshold"],
    "importance": ["split", "method", "feature", "metric", "value"],
    "parameters": ["learner", "parameter", "importance"],
    "subgroups": ["split", "method", "column", "level", "n", "metric", "value"],
}


@dataclass(frozen=True)
class Manifest:
    """What was run, on which data, with which code."""

    name: str
    dataset: str
    task: str
    classes: list[str] | None
    """The task's labels."""
    metric: str
    """The name of the run's metric, without a `test_` or `cv_` prefix."""
    metrics: dict[str, Metric]
    """Every metric that the run reports. They are stored as descriptions, so a report needs no code of the user's."""
    headline: str
    """The method that the verdict is about, such as `stack_nnls`."""
    independent_splits: bool
    """True for fresh draws of a simulation, whose variance needs no correction for overlap."""
    data_fingerprint: str
    """A digest of the features, target, weights, groups and times as they were fitted."""
    table_fingerprint: str
    """A digest of the table and its target. Runs that differ only in `data.drop`, for example, share it."""
    split_fingerprints: dict[str, str]
    code_fingerprint: str
    versions: dict[str, str]
    git_commit: str | None
    member_fits: int
    cache_hits: int
    seconds: float
    warnings: list[str]
    working_folder: str = ""
    """Where the config's relative paths started."""
    code_digests: dict[str, str] = field(default_factory=dict)
    """The parts of `code_fingerprint`: stacklab's, and that of each module of the user's."""
    column_fingerprints: dict[str, str] = field(default_factory=dict)
    """The parts of `data_fingerprint`, by the file's columns."""
    positive: str | None = None
    """The positive one of two classes. None means the last."""
    started: str = ""
    """The time, in ISO 8601 with its zone."""
    command: str = ""
    """The command that repeats this run from its working folder. It is empty for a rerun."""
    description: str = ""
    """The lines that tell how the table was read."""
    repeated_id: str | None = None
    """A column that seems to name patients or customers with several rows, which `data.groups` does not name."""
    differences: list[str] | None = None
    """With `data.test`, a phrase for each column in which that file differs much from the training rows."""
    spaces: dict[str, dict[str, Any]] = field(default_factory=dict)
    """By learner and parameter, the keys of what was searched; None for a parameter that its fits settled."""


@dataclass(frozen=True)
class SplitPredictions:
    """The Parquet files of one split. A prediction's column is `<name>`, or `<name>:<class>` for classes."""

    oof: pd.DataFrame
    test_members: pd.DataFrame
    test: pd.DataFrame
    cv: pd.DataFrame
    row_weights: pd.DataFrame | None = None
    """`row, weight` for the training and test rows. A table of their own keeps them apart from the members.

    If the test rows are in a second file, which numbers them by itself, the column `is_test` marks them.
    """
    test_units: pd.DataFrame | None = None
    """`row`, then `group` or `time` or both, as numbers: which test rows belong together, and their order."""

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that this split has, by name."""
        return {name: table for name, table in vars(self).items() if table is not None}

    def weights_of(self, rows: pd.Series, *, of_test: bool = False) -> np.ndarray:
        """The weights of these rows. They are all 1 in a run without weights."""
        if self.row_weights is None:
            return np.ones(len(rows))
        table = self.row_weights
        table = table[table["is_test"] == of_test] if "is_test" in table else table
        return table.set_index("row")["weight"].loc[rows].to_numpy(float)


@dataclass(frozen=True)
class RunResult:
    """One configuration evaluated over all its splits, with one DataFrame per result table."""

    config: dict[str, Any]
    manifest: Manifest
    scores: pd.DataFrame
    weights: pd.DataFrame
    summary: pd.DataFrame
    comparisons: pd.DataFrame
    splits: pd.DataFrame
    members: pd.DataFrame
    contributions: pd.DataFrame
    trials: pd.DataFrame
    studies: pd.DataFrame
    failures: pd.DataFrame
    predictions: dict[str, SplitPredictions]
    """By split. Empty when the result was read without them."""
    run_id: str = ""
    thresholds: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS["thresholds"]))
    importance: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS["importance"]))
    subgroups: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS["subgroups"]))
    parameters: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS["parameters"]))
    rerun_command: str = ""
    """What to type to repeat it from where it is kept now. Like `run_id`, it is in no result file."""

    @property
    def task(self) -> Task:
        return task_named(self.manifest.task, self.manifest.classes).with_positive(self.manifest.positive)

    @property
    def side(self) -> str:
        """The prefix of the scores that describe the run: `test`, or `cv` if it kept no rows for testing."""
        return "test" if self.splits["n_test"].any() else "cv"

    def __repr__(self) -> str:
        return f"RunResult(name={self.manifest.name!r}, run_id={self.run_id!r}, tables={list(COLUMNS)})"
