"""`experiment=best` on large tables within a budget. Each run has one core, and all cores have a run."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from benchmarks.measuring import (
    STACKLAB,
    Cost,
    fitting_seconds,
    measure,
    on_all_cores,
    planned_seconds,
    report,
    stack_loss,
)

LARGE = Path(__file__).with_name("large")
TABLES = pd.read_csv(LARGE / "datasets.csv", index_col="dataset")


def large(folder: Path) -> Iterator[bool]:
    hour = _recorded("autogluon_hour")
    rivals = pd.concat([_recorded("autogluon"), _recorded("prototype")], axis=1).min(axis=1)
    runs = [(name, 600) for name in hour.index] + [(name, 300) for name in TABLES.index]
    costs = on_all_cores(lambda run: _run(folder, *run), runs)
    loss = {run: stack_loss(_place(folder, *run)) for run in runs}

    ratios = {name: loss[name, 300] / rivals[name] for name in TABLES.index}
    print("Loss over the lower rival's:", {name: round(float(ratio), 3) for name, ratio in ratios.items()})
    mean, worst = geometric_mean(ratios.values()), max(ratios.values())
    yield report("geometric mean at 300 s", f"{mean:.3f}", "0.97 or less", mean <= 0.97)
    yield report("worst table", f"{worst:.3f}", "1.00 or less", worst <= 1.0)
    for name, theirs in hour.items():
        ratio = loss[name, 600] / theirs
        yield report(f"{name} at 600 s, over AutoGluon's hour", f"{ratio:.3f}", "1.00 or less", ratio <= 1.0)

    overrun = max(fitting_seconds(_place(folder, *run)) / run[1] for run in runs)
    yield report("longest fitting, over its budget", f"{overrun:.2f}", "1.15 or less", overrun <= 1.15)
    for name in TABLES.index:
        ratio = planned_seconds(_command(name, 300), folder / "plans") / costs[name, 300].seconds
        yield report(f"{name}, plan's estimate over the time taken", f"{ratio:.2f}", "0.5 to 2", 0.5 <= ratio <= 2)


def million(folder: Path) -> Iterator[bool]:
    X, y = make_friedman1(1_000_000, n_features=20, noise=1.0, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(table := folder / "friedman.parquet")
    options = ["experiment=best", "budget=300", "n_jobs=1", "splits.n=1", "output=results"]
    run, loss = measure([STACKLAB, f"data.path={table}", "data.target=y", *options], folder), stack_loss(folder)
    yield report("memory", f"{run.gigabytes:.2f} GB", "under 3", run.gigabytes < 3)
    yield report("the whole process", f"{run.seconds:.0f} s", "under 380", run.seconds < 380)
    yield report("test RMSE, where the noise is 1", f"{loss:.3f}", "under 1.06", loss < 1.06)
    fit = measure([STACKLAB, "fit", "latest"], folder)
    predict = measure([STACKLAB, "predict", "latest", str(table), "-o", "predictions.csv"], folder)
    error = np.sqrt(np.mean((pd.read_csv(folder / "predictions.csv")["prediction"] - y) ** 2))
    figure = f"RMSE {error:.3f}, after {fit.seconds:.0f} s in {fit.gigabytes:.1f} GB and {predict.seconds:.0f} s"
    yield report("fit, and predict every row", figure, "under 1.06", error < 1.06)
    share = predict.seconds / fit.seconds
    yield report("time to predict, over the time to fit", f"{share:.2f}", "0.2 or less", share <= 0.2)


def on_its_split(name: str) -> list[str]:
    data = [f"data.path={LARGE / name}.parquet", f"data.target={TABLES.target[name]}", f"data.task={TABLES.task[name]}"]
    return [STACKLAB, *data, f"splits.path={LARGE / name}.splits.csv", "cache=false", "output=results"]


def _command(name: str, budget: int) -> list[str]:
    return [*on_its_split(name), "experiment=best", f"budget={budget}", "n_jobs=1"]


def _run(folder: Path, name: str, budget: int) -> Cost:
    place = _place(folder, name, budget)
    cost = measure(_command(name, budget), place)
    times = f"fitting {fitting_seconds(place):.0f} s, whole process {cost.seconds:.0f} s, {cost.gigabytes:.1f} GB"
    print(f"{name}, budget {budget}: loss {stack_loss(place):.5g}, {times}", flush=True)
    return cost


def _place(folder: Path, name: str, budget: int) -> Path:
    return folder / f"{name}-{budget}"


def _recorded(name: str) -> pd.Series:
    return pd.read_csv(LARGE / f"{name}.csv", index_col="dataset")["loss"]
