"""The outer train/test splits of a run, and the folds inside each."""

import hashlib
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stacklab.core import folds
from stacklab.core.errors import StacklabError, warn
from stacklab.core.rows import Rows, fingerprint
from stacklab.core.seeds import derive_seed
from stacklab.data.dataset import Dataset
from stacklab.data.load import load_dataset
from stacklab.data.splits_file import SOLARI_SPLITS, read_splits
from stacklab.experiment.settings import FoldSettings, SplitSettings
from stacklab.stacking.split_data import SplitData

EXTERNAL = "external"
_SOLARI_ROWS = 506
_NOTABLE_SHARE = 0.001


@dataclass(frozen=True, eq=False)
class Split:
    """A train/test partition, as positions in the dataset's rows."""

    name: str
    dataset: Dataset
    """The run's dataset, a fresh draw of it, or the dataset followed by the rows of its second file."""
    train: np.ndarray
    test: np.ndarray

    @property
    def fingerprint(self) -> str:
        sides = (self.dataset.row_numbers[side].tolist() for side in (self.train, self.test))
        return hashlib.sha256(repr((self.dataset.table_fingerprint, *sides)).encode()).hexdigest()[:16]

    @property
    def test_rows(self) -> Rows:
        """The test rows for scoring. They have no features."""
        if (second := self.dataset.second_file) is not None:
            return second.rows.with_features(None)
        return self.dataset.rows.with_features(None).take(self.test)

    @property
    def subgroups(self) -> dict[str, pd.Categorical]:
        """By column, the subgroup of each test row."""
        if (second := self.dataset.second_file) is not None:
            return second.subgroups
        return {column: levels[self.test] for column, levels in self.dataset.subgroups.items()}

    def for_learners(self, settings: FoldSettings, seed: int) -> SplitData:
        rows, seed = self.dataset.rows.with_features(None).take(self.train), derive_seed(seed, self.name)
        inside = stacking_folds(rows, settings, seed)
        return SplitData(
            self.dataset.rows.features, self.train, self.test if len(self.test) else None, rows, inside, seed
        )


def stacking_folds(rows: Rows, settings: FoldSettings, seed: int) -> list[folds.Fold]:
    """The folds inside one split's training rows."""
    try:
        return folds.make_folds(rows, seed, **settings.used)
    except StacklabError as error:
        too_few = re.match(r"Cannot make \d+ folds from (\d+)", str(error))
        remedy = " Lower folds.k." if "k" in settings.used and too_few and int(too_few[1]) > 1 else ""
        cause = str(error).replace("The rows", "The training rows")
        raise StacklabError(f"folds={settings.kind}: {cause}{remedy}") from None


def make_splits(dataset: Dataset, settings: SplitSettings, seed: int) -> list[Split]:
    if settings.kind == EXTERNAL or dataset.second_file is not None:
        return [_external_split(dataset, settings)]
    if settings.kind in ("solari", "file"):
        return _given_splits(dataset, settings)
    if settings.kind == "none":
        count = dataset.settings.n_train if dataset.settings.simulation else len(dataset.rows)
        return [Split("all", dataset, np.arange(count), np.arange(0))]
    if settings.kind == "fresh":
        return [_fresh_split(dataset, str(number), seed) for number in range(settings.n)]
    try:
        partitions = _partitions(dataset.rows, settings, seed)
    except StacklabError as error:
        raise StacklabError(f"splits={settings.kind} with splits.n={settings.n}: {error}") from None
    return [Split(str(number), dataset, *partition) for number, partition in enumerate(partitions)]


def _partitions(rows: Rows, settings: SplitSettings, seed: int) -> list[folds.Fold]:
    if not settings.stratify:
        rows = replace(rows, y=np.zeros_like(rows.y))  # One stratum.
    if settings.kind == "time":
        return folds.forward_chain(rows, settings.n, settings.test_size)
    if settings.kind == "random":
        return [folds.holdout(rows, settings.test_size, derive_seed(seed, "split", n)) for n in range(settings.n)]
    if settings.n < 2:
        raise StacklabError("K-fold needs two splits or more.")
    return folds.kfold(rows, settings.n, derive_seed(seed, "split"))


def _fresh_split(dataset: Dataset, name: str, seed: int) -> Split:
    if dataset.settings.simulation is None:
        raise StacklabError(f"splits=fresh draws new rows, so it needs a simulation such as sim_1, not {dataset.name}.")
    draw = load_dataset(dataset.settings, derive_seed(seed, "draw", name))
    train, test = np.split(np.arange(len(draw.rows)), [dataset.settings.n_train])
    return Split(name, draw, train, test)


def _external_split(dataset: Dataset, settings: SplitSettings) -> Split:
    if (second := dataset.second_file) is None:
        raise StacklabError("splits=external needs data.test: the file to test on.")
    if settings.kind != EXTERNAL:
        raise StacklabError(f"data.test is the test set of the one split, so splits={settings.kind} must go.")
    train, test = dataset.rows, second.rows
    # The groups and times of the test rows are for scoring alone, which takes them from the second file.
    groups, time = (None if own is None else np.pad(own, (0, len(test))) for own in (train.groups, train.time))
    weight = None if train.weight is None else np.r_[train.weight, test.weight_or_ones]
    both = replace(
        dataset,
        rows=Rows(
            pd.concat([train.X, test.X], ignore_index=True), np.r_[train.y, test.y], train.task, weight, groups, time
        ),
        row_numbers=np.r_[dataset.row_numbers, second.row_numbers],
        table_fingerprint=dataset.table_fingerprint + _digest_of_outcomes(test),
    )
    return Split(EXTERNAL, both, *np.split(np.arange(len(both.rows)), [len(train)]))


def _digest_of_outcomes(rows: Rows) -> str:
    """Without the features, so that runs which use other columns of one test file can be paired."""
    return fingerprint(pd.DataFrame(rows.y), pd.DataFrame(rows.weight))


def _given_splits(dataset: Dataset, settings: SplitSettings) -> list[Split]:
    if settings.kind == "solari" and dataset.total_rows != _SOLARI_ROWS:
        raise StacklabError(
            f"splits=solari is a split of Boston's {_SOLARI_ROWS} rows, and does not fit {dataset.name}."
        )
    path = SOLARI_SPLITS if settings.kind == "solari" else settings.path
    if path is None:
        raise StacklabError("splits=file needs splits.path: a file with a column of train and test for each split.")
    splits = []
    for name, is_test in read_splits(path, dataset.total_rows).items():
        is_test = is_test[dataset.row_numbers]
        splits.append(Split(name, dataset, np.flatnonzero(~is_test), np.flatnonzero(is_test)))
        _check_given(splits[-1], replace(dataset.rows, X=None))
    if (share := np.mean([_share_on_both_sides(dataset.copies, split) for split in splits])) >= _NOTABLE_SHARE:
        warn(
            f"In the given splits, {share:.1%} of the test rows are copies of training rows. The splits are used as "
            "given, so the scores are better than new records would get. splits=random keeps copies together. "
            "If equal rows are different cases, or to compare with a published score, add data.copies=apart. Without "
            "it the folds keep copies together, and the stack is weighted for new records and not for these splits."
        )
    return splits


def _share_on_both_sides(labels: np.ndarray | None, split: Split) -> float:
    """The share of the test rows whose label a training row has too."""
    return 0.0 if labels is None else float(np.isin(labels[split.test], labels[split.train]).mean())


def _check_given(split: Split, rows: Rows) -> None:
    if not len(split.train) or not len(split.test):
        raise StacklabError(f"Split '{split.name}' has no training rows or no test rows that have a target.")
    if split.dataset.settings.groups and _share_on_both_sides(rows.groups, split):
        warn(f"Split '{split.name}' has a group on both sides. It is used as given, so its scores may be optimistic.")
    if rows.time is not None and rows.time[split.train].max() > rows.time[split.test].min():
        warn(f"Split '{split.name}' trains on rows later than some test rows. It is used as given.")
