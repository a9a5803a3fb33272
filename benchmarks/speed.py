"""Whole-process times: against the plain baseline, by cores, and from the cache."""

import contextlib
import io
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.large_tables import on_its_split
from benchmarks.measuring import (
    DATASETS,
    STACKLAB,
    Cost,
    in_turns,
    measure,
    on_fixed_splits,
    report,
    splits_of,
    stack_loss,
    table_of,
)
from stacklab.cli.main import main
from stacklab.tracking.location import locate
from stacklab.tracking.runs import list_runs
from stacklab.tracking.store import open_store

_SAME_WORK = [
    *("meta=nnls", "learners=[ridge,knn,svm,random_forest,xgboost]", "folds.k=5"),
    *("tuning=nested", "tuning.trials=20", "tuning.inner_folds=3"),
]
_HEAVY = ("mlflow", "sklearn.ensemble", "xgboost")
BARE_IMPORTS = [sys.executable, "-c", f"import {', '.join(_HEAVY)}"]
_REPEATS = 3


def speed(folder: Path) -> Iterator[bool]:
    """Ours runs before and after the baseline, so that a machine whose speed drifts favours neither."""
    for name in ("boston", "concrete"):
        command = [*on_fixed_splits(name), *_SAME_WORK]
        before = measure(command, folder / name / "before").seconds
        plain = measure(_baseline(name, splits_of(name)), folder / name / "plain")
        seconds = (before + measure(command, folder / name / "after").seconds) / 2
        times = plain.seconds / seconds
        print(f"{name}: test RMSE {stack_loss(folder / name / 'after'):.3f}, and the baseline's {_rmse(plain):.3f}")
        yield report(
            f"{name}, speed", f"{times:.1f} times, {seconds:.1f} s to {plain.seconds:.1f} s", "15", times >= 15
        )


def same_error(folder: Path) -> Iterator[bool]:
    """Ten random splits of Boston, since on three the stack's weights are mostly luck."""
    rows, rng = len(pd.read_csv(table_of("boston"))), np.random.default_rng(0)
    sides = {f"s{split}": np.where(rng.permutation(rows) < 0.3 * rows, "test", "train") for split in range(10)}
    pd.DataFrame(sides).to_csv(splits := folder / "splits.csv", index=False)
    theirs = _rmse(measure(_baseline("boston", splits), folder / "plain"))
    measure([*on_fixed_splits("boston"), f"splits.path={splits}", *_SAME_WORK], folder / "ours")
    loss = stack_loss(folder / "ours")
    yield report("RMSE", f"{loss / theirs:.3f} times, {loss:.3f} to {theirs:.3f}", "1.00", loss <= theirs)


def _baseline(name: str, splits: Path) -> list[str]:
    script = Path(__file__).with_name("plain_stack.py")
    return [sys.executable, *map(str, [script, table_of(name), DATASETS.target[name], splits, "store"])]


def _rmse(baseline: Cost) -> float:
    return json.loads(baseline.printed.splitlines()[-1])["test_rmse"]


def cores(folder: Path) -> Iterator[bool]:
    """Two cores run before and after one, so that a machine whose speed drifts favours neither."""
    for name, command in {
        "the default run": [STACKLAB],
        "one split of diamonds": [*on_its_split("diamonds"), "experiment=best"],
    }.items():
        before, one, after = (
            measure([*command, f"n_jobs={count}"], folder / name / str(turn)).seconds
            for turn, count in enumerate((2, 1, 2))
        )
        two = (before + after) / 2
        yield report(name, f"{one / two:.2f} times as fast, {two:.1f} s to {one:.1f} s", "1.8", one / two >= 1.8)


def many_runs(folder: Path) -> Iterator[bool]:
    """The runs go by their short ids, and are compared in this process, after a first call that does the imports."""
    sweep = ["learners=[ridge,linear]", "tuning=none", "folds.k=2", "learner.ridge.params.alpha=range(1,101)"]
    measure([STACKLAB, "-m", *sweep, "n_jobs=1"], folder)
    runs = list_runs(open_store(locate(str(folder / "mlruns")), create=False))

    def seconds(count: int) -> float:
        started = time.perf_counter()
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
            if main(["compare", *(run.run_id[:8] for run in runs[:count])]):
                raise SystemExit("The comparison failed.")
        return time.perf_counter() - started

    seconds(10)
    ten, hundred = np.median([[seconds(10), seconds(100)] for _ in range(_REPEATS)], axis=0)
    times = hundred / ten
    figure = f"{times:.1f} times, {hundred:.1f} s to {ten:.2f} s"
    yield report("comparing 100 runs, against 10", figure, "10 or less", times <= 10)


def overhead(folder: Path) -> Iterator[bool]:
    measure([STACKLAB], folder)
    cached, imports = in_turns([[STACKLAB], BARE_IMPORTS], folder, _REPEATS)
    figure = f"{cached / imports:.2f} times the imports, {cached:.1f} s to {imports:.1f} s"
    yield report("cached run", figure, "3 or less", cached <= 3 * imports)

    show_modules = "import sys; from stacklab.cli.main import main; main(['--help']); print(*sys.modules)"
    asked = measure([sys.executable, "-c", show_modules], folder)
    heavy = sorted({name.partition(".")[0] for name in _HEAVY} & set(asked.printed.splitlines()[-1].split()))
    yield report("--help", f"imports {heavy or 'none of the three'}, in {asked.seconds:.2f} s", "none", not heavy)
