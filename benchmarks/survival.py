"""Survival on many rows."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import STACKLAB, fitting_seconds, measure, report

_ROWS, _BUDGET, _HORIZONS = 100_000, 120, [0.3, 0.8, 1.5]


def survival(folder: Path) -> Iterator[bool]:
    """Weibull times on 20 features. The hazards of the two arms cross, and about 40% of the rows are censored."""
    rng = np.random.default_rng(0)
    X, arm = rng.normal(size=(_ROWS, 19)), rng.integers(2, size=_ROWS)
    shape, scale = np.where(arm, 2.5, 0.6), np.exp(0.3 * X[:, 1] * X[:, 2] - 0.4 * X[:, 0])
    event, censoring = scale * rng.weibull(shape), rng.exponential(1.6, _ROWS)
    table = pd.DataFrame(X).add_prefix("x").assign(arm=arm, time=np.minimum(event, censoring), seen=event <= censoring)
    table.to_parquet(folder / "cohort.parquet")
    truth = 1 - np.exp(-((np.array(_HORIZONS) / scale[:, None]) ** shape[:, None]))
    data = ["data.path=cohort.parquet", "data.target=time", "data.event=seen", f"data.horizon={_HORIZONS}"]
    for name, recipe in {"the default learners": [], "experiment=best": ["experiment=best"]}.items():
        run = measure([STACKLAB, *data, *recipe, f"budget={_BUDGET}", "splits.n=1", "output=results"], folder)
        test = pd.read_parquet(folder / "results" / "splits" / "0" / "test.parquet")
        error = np.abs(test.filter(like="stack_").to_numpy() - truth[test["row"]]).mean()
        used = fitting_seconds(folder) / _BUDGET
        print(f"{name}: the risks are off by {error:.3f} on average, and the whole process took {run.seconds:.0f} s")
        yield report("share of the budget used", f"{used:.0%}", "115% or less", used <= 1.15)
        yield report("memory", f"{run.gigabytes:.2f} GB", "under 3", run.gigabytes < 3)
