"""A model in one step, and the time that its explanations take."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import stacklab
from benchmarks.large_tables import LARGE
from benchmarks.measuring import STACKLAB, measure, report, table_of

_BUDGET, _ROWS = 60, 20_000


def one_step(folder: Path) -> Iterator[bool]:
    """On 20,000 diamonds; the other 33,940 are the new rows. Start-up is what `plan` takes for the same job."""
    table = pd.read_parquet(LARGE / "diamonds.parquet").sample(frac=1, random_state=0)
    table[:_ROWS].to_parquet(folder / "train.parquet")
    table[_ROWS:].to_parquet(folder / "new.parquet")
    keys = ["data.path=train.parquet", "data.target=price", f"budget={_BUDGET}"]

    def error() -> float:
        measure([STACKLAB, "predict", "latest", "new.parquet", "-o", "predicted.csv"], folder)
        predicted = pd.read_csv(folder / "predicted.csv")["prediction"].to_numpy()
        return float(np.sqrt(np.mean((predicted - table["price"][_ROWS:]) ** 2)))

    start_up = measure([STACKLAB, "plan", *keys, "experiment=best", "splits=none"], folder).seconds
    used, ours = (measure([STACKLAB, "fit", *keys], folder).seconds - start_up) / _BUDGET, error()
    yield report("share of the budget, start-up aside", f"{used:.0%}", "85% to 115%", 0.85 <= used <= 1.15)
    seconds = measure([STACKLAB, *keys, "experiment=best", "splits.n=1"], folder).seconds
    seconds += measure([STACKLAB, "fit", "latest"], folder).seconds
    theirs = error()
    figure = f"{ours / theirs:.3f} ({ours:.1f} to {theirs:.1f}, which took {seconds:.0f} s)"
    yield report(
        "RMSE relative to a run of one split and then fit", figure, "1.00 or less", round(ours / theirs, 2) <= 1
    )


def explaining(folder: Path) -> Iterator[bool]:
    keys = {"data": "boston", "experiment": "best", "splits.n": 1, "tracking.uri": str(folder / "mlruns")}
    model, rows = stacklab.run(keys).fit(), pd.read_csv(table_of("boston")).head(100)
    started = time.perf_counter()
    model.explain(rows)
    seconds = time.perf_counter() - started
    yield report("seconds to explain 100 rows of Boston", f"{seconds:.1f}", "under 10", seconds < 10)
    rows.to_csv(folder / "rows.csv", index=False)
    whole = measure([STACKLAB, "predict", "latest", "rows.csv", "--explain"], folder).seconds
    print(f"The whole command, with its imports and the loading of the model, takes {whole:.1f} s.")
