"""What `stacklab plan` takes on a long or a wide table, against importing the libraries and reading it with pandas."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import STACKLAB, in_turns, report

_REPEATS = 3
_TABLES = [("csv", 1_000_000, 20, 2.5), ("parquet", 1_000_000, 20, 2.5), ("csv", 200, 20_000, 3.0)]
"""The format, the rows, the columns and the target."""


def reading(folder: Path) -> Iterator[bool]:
    for kind, rows, columns, target in _TABLES:
        random, file = np.random.default_rng(0), folder / f"table.{kind}"
        table = pd.DataFrame(random.normal(size=(rows, columns))).add_prefix("x")
        table["y"] = table.x0 + table.x1 * table.x2 + random.normal(size=rows)
        getattr(table, f"to_{kind}")(file, index=False)
        plan = [STACKLAB, "plan", "data=file", f"data.path={file}", "data.target=y"]
        plain = [sys.executable, "-c", f"import pandas, sklearn, xgboost; pandas.read_{kind}({str(file)!r})"]
        ours, theirs = in_turns([plan, plain], folder, _REPEATS)
        figure = f"{ours / theirs:.2f} times pandas, {ours:.1f} s to {theirs:.1f} s"
        yield report(
            f"plan, {rows:,} rows of {columns:,}, {kind}", figure, f"{target} or less", ours <= target * theirs
        )
