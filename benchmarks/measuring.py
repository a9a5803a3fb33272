"""Running a whole process, and what it cost."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

import pandas as pd
import psutil

from stacklab.core.paths import PACKAGE

STACKLAB = str(Path(sys.executable).with_name("stacklab"))
SUITE = Path(__file__).with_name("suite")
DATASETS = pd.read_csv(SUITE / "datasets.csv", index_col="dataset")

_SECONDS_BETWEEN_SAMPLES, _SECONDS_BETWEEN_LOOKS = 0.25, 0.01

Job, Result = TypeVar("Job"), TypeVar("Result")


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
        started, sampled, peak = time.perf_counter(), 0.0, 0
        process = subprocess.Popen(command, cwd=folder, stdout=out, stderr=err)
        # Only `wait4` tells the CPU time of one process while others run beside it.
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            if time.perf_counter() - sampled > _SECONDS_BETWEEN_SAMPLES:
                sampled, peak = time.perf_counter(), max(peak, _resident_bytes(process.pid))
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        seconds, (_, status, usage) = time.perf_counter() - started, ended
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed:\n{err.read()}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, peak / 1e9, out.read())


def in_turns(commands: list[list[str]], folder: Path, repeats: int) -> list[float]:
    """Each command's median seconds. They take turns, so that a machine whose speed drifts favours none."""
    turns = [[measure(command, folder).seconds for command in commands] for _ in range(repeats)]
    return [median(seconds) for seconds in zip(*turns, strict=True)]


def on_all_cores(run: Callable[[Job], Result], jobs: Iterable[Job]) -> dict[Job, Result]:
    """Each core takes the next job."""
    jobs = list(jobs)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(jobs, pool.map(run, jobs), strict=True))


def fitting_seconds(folder: Path) -> float:
    """The part of the run in `folder` that a budget covers."""
    return json.loads((folder / "results" / "manifest.json").read_text("utf-8"))["seconds"]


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


def _resident_bytes(pid: int) -> int:
    try:
        process = psutil.Process(pid)
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0
