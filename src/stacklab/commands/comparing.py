"""The runs of a comparison, from the store or from an export, and the options that shape it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from stacklab.core.errors import StacklabError
from stacklab.report.comparing import build_comparison
from stacklab.report.selection import renamed
from stacklab.stats.comparison import Comparison
from stacklab.storage.exports import read_index
from stacklab.storage.results import read_result
from stacklab.storage.tables import RunResult

_MOST_DIGITS, _INCHES = 15, (2.5, 30)

Reader = Callable[..., RunResult]
"""Reads one run. It takes `with_predictions`."""


@dataclass(frozen=True)
class Options:
    """Those of `stacklab compare`, by the same names. An export stores them."""

    metric: str | None = None
    method: list[str] = field(default_factory=list)
    baseline: str | None = None
    rename: list[str] = field(default_factory=list)
    by: str | None = None
    digits: int | None = None
    width: float | None = None

    def __post_init__(self) -> None:
        if self.digits is not None and not 0 <= self.digits <= _MOST_DIGITS:
            raise StacklabError(f"--digits takes a number from 0 to {_MOST_DIGITS}.")
        if self.width is not None and not _INCHES[0] <= self.width <= _INCHES[1]:
            raise StacklabError(f"--width takes inches, from {_INCHES[0]} to {_INCHES[1]}.")

    @property
    def given(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value not in (None, [])}

    def compare(self, results: Sequence[RunResult]) -> Comparison:
        return renamed(build_comparison(results, self.metric, self.method, self.baseline), self.rename)

    def write(self, comparison: Comparison, folder: Path) -> None:
        from stacklab.report.comparison_files import Layout, write_comparison  # It loads matplotlib.

        write_comparison(comparison, folder, Layout(self.digits, self.width, self.by))


def readers_of_export(folder: Path) -> list[Reader]:
    return [partial(_read_exported, folder / entry.folder, entry.run_id) for entry in read_index(folder)]


def read_for_comparing(readers: Sequence[Reader]) -> list[RunResult]:
    """Predictions are slow to read. Only runs that share their one split need them, to be tested on its rows."""
    results = [read(with_predictions=False) for read in readers]
    splits = [tuple(result.manifest.split_fingerprints.values()) for result in results]
    sharers = Counter(splits)
    return [
        read(with_predictions=True) if len(own) == 1 and sharers[own] > 1 else result
        for read, result, own in zip(readers, results, splits, strict=True)
    ]


def _read_exported(folder: Path, run_id: str, *, with_predictions: bool) -> RunResult:
    """An export without its data has no predictions."""
    return read_result(folder, run_id, with_predictions=with_predictions and (folder / "splits").is_dir())
