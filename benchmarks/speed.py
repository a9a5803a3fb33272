"""Whole-process times: against the plain baseline, by cores, and from the cache."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.measuring import DATASETS, STACKLAB, measure, on_fixed_splits, report, splits_of, stack_loss, table_of

_SAME_WORK = [
    *("meta=nnls", "learners=[ridge,knn,svm,random_forest,xgboost]", "folds.k=5"),
    *("tuning=nested", "tuning.trials=20", "tuning.inner_folds=3"),
]
_HEAVY = ("mlflow", "sklearn.ensemble", "xgboost")
_REPEATS = 3


def speed(folder: Path, baseline: Path) -> Iterator[bool]:
    if not baseline.is_file():
        print(f"skipped: there is no baseline script at {baseline}. Name one with --baseline.")
        return
    for name in ("boston", "concrete"):
        arguments = [table_of(name), DATASETS.target[name], splits_of(name), "store"]
        plain = measure([sys.executable, str(baseline.resolve()), *map(str, arguments)], folder / name / "plain")
        plain_loss = json.loads(plain.printed.splitlines()[-1])["test_rmse"]
        command = [*on_fixed_splits(name), *_SAME_WORK]
        seconds = median(measure(command, folder / name / str(repeat)).seconds for repeat in range(_REPEATS))
        loss, times = stack_loss(folder / name / "0"), plain.seconds / seconds
        yield report(f"{name}, speed", f"{times:.1f} times, {seconds:.1f} s to {plain.seconds:.1f} s", "8", times >= 8)
        ratio = loss / plain_loss
        yield report(f"{name}, RMSE", f"{ratio:.3f} times, {loss:.3f} to {plain_loss:.3f}", "1.02", ratio <= 1.02)


def cores(folder: Path) -> Iterator[bool]:
    # In turns, so that a machine whose speed drifts favours neither.
    pairs = [
        [measure([STACKLAB, f"n_jobs={count}"], folder / f"{count}-{repeat}").seconds for count in (1, 2)]
        for repeat in range(_REPEATS)
    ]
    one, two = map(median, zip(*pairs, strict=True))
    yield report("two cores", f"{one / two:.2f} times as fast, {two:.1f} s to {one:.1f} s", "1.7", one / two >= 1.7)


def overhead(folder: Path) -> Iterator[bool]:
    measure([STACKLAB], folder)
    cached, imports = (
        median(measure(command, folder).seconds for _ in range(_REPEATS))
        for command in ([STACKLAB], [sys.executable, "-c", f"import {', '.join(_HEAVY)}"])
    )
    figure = f"{cached / imports:.2f} times the imports, {cached:.1f} s to {imports:.1f} s"
    yield report("cached run", figure, "3 or less", cached <= 3 * imports)

    show_modules = "import sys; from stacklab.cli.main import main; main(['--help']); print(*sys.modules)"
    asked = measure([sys.executable, "-c", show_modules], folder)
    heavy = sorted({name.partition(".")[0] for name in _HEAVY} & set(asked.printed.splitlines()[-1].split()))
    yield report("--help", f"imports {heavy or 'none of the three'}, in {asked.seconds:.2f} s", "none", not heavy)
