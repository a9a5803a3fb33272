"""How long the `experiment=best` model of concrete takes to load and to predict."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.measuring import STACKLAB, in_turns, measure, report, table_of
from benchmarks.speed import BARE_IMPORTS

_RELEASE_2 = "f4ebf80"
_REPEATS = 3
_TIMING = """
import time, mlflow, pandas
mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
[run] = mlflow.search_runs(search_all_experiments=True)["run_id"]
model, rows = mlflow.pyfunc.load_model(f"runs:/{run}/model"), pandas.read_csv("../many.csv")
started = time.perf_counter()
model.predict(rows)
print(time.perf_counter() - started)
"""


def prediction(folder: Path) -> Iterator[bool]:
    """Release 2 comes from the project's history, so this needs a clone."""
    rows = pd.read_csv(table_of("concrete")).drop(columns="compressive_strength")
    rows.head(1).to_csv(folder / "one.csv", index=False)
    rows.sample(10_000, replace=True, random_state=0).to_csv(folder / "many.csv", index=False)
    pythons = {"now": [sys.executable], "release 2": ["env", f"PYTHONPATH={_old_source(folder)}", sys.executable]}
    for name, python in pythons.items():
        measure([*python, "-m", "stacklab", "data=concrete", "experiment=best", "splits.n=1"], folder / name)
        measure([*python, "-m", "stacklab", "fit", "latest"], folder / name)
        megabytes = sum(file.stat().st_size for file in (folder / name).rglob("*.skops")) / 1e6
        print(f"The model, {name}: {megabytes:.1f} MB", flush=True)

    ours, imports = in_turns([[STACKLAB, "predict", "latest", "../one.csv"], BARE_IMPORTS], folder / "now", 5)
    figure = f"{ours / imports:.2f} times the imports, {ours:.1f} s to {imports:.1f} s"
    yield report("`predict` of one row", figure, "1.5 or less", ours <= 1.5 * imports)

    turns = [
        [float(measure([*python, "-c", _TIMING], folder / name).printed) for name, python in pythons.items()]
        for _ in range(_REPEATS)
    ]
    now, earlier = map(median, zip(*turns, strict=True))
    figure = f"{earlier / now:.1f} times as fast as release 2, {now:.1f} s to {earlier:.1f} s"
    yield report("10,000 rows", figure, "4", earlier >= 4 * now)


def _old_source(folder: Path) -> Path:
    (old := folder / "source").mkdir()
    archive = subprocess.check_output(["git", "archive", _RELEASE_2, "src", "conf"], cwd=Path(__file__).parents[1])
    subprocess.run(["tar", "x"], input=archive, cwd=old, check=True)
    return old / "src"
