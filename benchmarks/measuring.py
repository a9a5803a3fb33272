"""Running a whole process, and what it cost."""

import contextlib
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import psutil

from stacklab.core.paths import PACKAGE

STACKLAB = str(Path(sys.executable).with_name("stacklab"))
SUITE = Path(__file__).with_name("suite")
DATASETS = pd.read_csv(SUITE / "datasets.csv", index_col="dataset")

_SECONDS_BETWEEN_SAMPLES = 0.25


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    """Of the process and the children that it waited for, which joblib's workers are."""
    gigabytes: float
    """The peak of the resident memory, summed over the process and its children."""
    printed: str


def measure(command: list[str], folder: Path) -> Cost:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        cpu_before, started, peak = _cpu_of_children(), time.perf_counter(), 0
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=err)
        while process.returncode is None:
            peak = max(peak, _resident_bytes(process.pid))
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_BETWEEN_SAMPLES)
        seconds = time.perf_counter() - started
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed:\n{err.read()}")
        return Cost(seconds, _cpu_of_children() - cpu_before, peak / 1e9, out.read())


def planned_seconds(command: list[str], folder: Path) -> float:
    """What `stacklab plan` estimates for that run."""
    printed = measure([STACKLAB, "plan", *command[1:]], folder).printed
    [(count, unit)] = re.findall(r"Estimate: about ([\d.]+) (s|min|h)\b", printed)
    return float(count) * {"s": 1, "min": 60, "h": 3600}[unit]


def table_of(dataset: str) -> Path:
    shipped = PACKAGE / "data" / "builtin" / f"{dataset}.csv"
    return shipped if shipped.exists() else SUITE / f"{dataset}.csv"


def splits_of(dataset: str) -> Path:
    return SUITE / f"{dataset}.splits.csv"


def on_fixed_splits(dataset: str) -> list[str]:
    data = ["data=file", f"data.path={table_of(dataset)}", f"data.target={DATASETS.target[dataset]}"]
    return [STACKLAB, *data, "splits=file", f"splits.path={splits_of(dataset)}", "cache=false", "output=results"]


def stack_loss(folder: Path) -> float:
    """The mean test RMSE or log loss of the one stack that a run left in `folder`."""
    summary = pd.read_csv(folder / "results" / "summary.csv")
    return summary.query("kind == 'stack' and metric in ('test_rmse', 'test_log_loss')")["mean"].item()


def report(what: str, figure: str, target: str, met: bool) -> bool:
    print(f"{'met   ' if met else 'MISSED'}  {what}: {figure} (target: {target})", flush=True)
    return met


def _cpu_of_children() -> float:
    times = psutil.Process().cpu_times()
    return times.children_user + times.children_system


def _resident_bytes(pid: int) -> int:
    try:
        process = psutil.Process(pid)
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0
