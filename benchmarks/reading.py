"""What `stacklab plan` takes on a million rows, against importing the libraries and reading the file with pandas."""

import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.measuring import STACKLAB, measure, report

_ROWS, _COLUMNS = 1_000_000, 20
_REPEATS = 3


def reading(folder: Path) -> Iterator[bool]:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(_ROWS, _COLUMNS))).add_prefix("x")
    table["y"] = table.x0 + table.x1 * table.x2 + random.normal(size=_ROWS)
    for kind in ("csv", "parquet"):
        file = folder / f"table.{kind}"
        getattr(table, f"to_{kind}")(file, index=False)
        plan = [STACKLAB, "plan", "data=file", f"data.path={file}", "data.target=y"]
        plain = [sys.executable, "-c", f"import pandas, sklearn, xgboost; pandas.read_{kind}({str(file)!r})"]
        # In turns, so that a machine whose speed drifts favours neither.
        pairs = [(measure(plan, folder), measure(plain, folder)) for _ in range(_REPEATS)]
        ours, theirs = (median(cost.seconds for cost in side) for side in zip(*pairs, strict=True))
        gigabytes = max(cost.gigabytes for cost, _ in pairs)
        figure = f"{ours / theirs:.2f} times pandas, {ours:.1f} s to {theirs:.1f} s, in {gigabytes:.1f} GB"
        yield report(f"plan, {kind}", figure, "3 or less", ours <= 3 * theirs)
