"""Many rows, and a cluster that loses a worker."""

import os
import signal
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from distributed import Client, LocalCluster, SchedulerPlugin
from sklearn.datasets import make_friedman1

from benchmarks.measuring import STACKLAB, measure, report, stack_loss

_UNITS_BEFORE_THE_KILL = 20


def rows(folder: Path) -> Iterator[bool]:
    costs = {}
    for count in (5_000, 50_000):
        X, y = make_friedman1(count, n_features=20, noise=1.0, random_state=0)
        table = folder / f"{count}.csv"
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(table, index=False)
        command = [STACKLAB, "data=file", f"data.path={table}", "data.target=y", "splits.n=1", "output=results"]
        costs[count] = measure(command, folder / str(count))
        print(f"{count:,} rows: test RMSE {stack_loss(folder / str(count)):.3f}, where the noise is 1", flush=True)
    few, many = costs.values()
    times = many.seconds / few.seconds
    yield report(
        "ten times the rows", f"{times:.1f} times, {many.seconds:.0f} s to {few.seconds:.0f} s", "15", times <= 15
    )
    yield report("memory at 50,000 rows", f"{many.gigabytes:.2f} GB", "under 4", many.gigabytes < 4)


def cluster(folder: Path) -> Iterator[bool]:
    command = [STACKLAB, "splits.n=3", "cache=false", "output=results"]
    measure(command, folder / "local")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(host="127.0.0.1", **options) as workers, Client(workers) as client:
        on_cluster = [*command, "executor=dask", f"executor.address={workers.scheduler_address}"]
        measure(on_cluster, folder / "whole")
        yield _same_as_local(folder, "whole", "two Dask workers")

        saboteur = _Saboteur(min(client.run(os.getpid).values()))
        workers.scheduler.add_plugin(saboteur)
        measure(on_cluster, folder / "disturbed")
        killed = saboteur.finished >= _UNITS_BEFORE_THE_KILL
        yield report("a worker was killed midway", str(killed), "True", killed)
        yield _same_as_local(folder, "disturbed", "with a worker killed")


class _Saboteur(SchedulerPlugin):
    """Kills one of the benchmark's own workers once some units have finished."""

    def __init__(self, worker_pid: int) -> None:
        self.worker_pid, self.finished = worker_pid, 0

    def transition(self, key: object, start: str, finish: str, *args: object, **kwargs: object) -> None:
        if finish == "memory":
            self.finished += 1
            if self.finished == _UNITS_BEFORE_THE_KILL:
                os.kill(self.worker_pid, signal.SIGKILL)


def _same_as_local(folder: Path, name: str, what: str) -> bool:
    local, remote = ((folder / run / "results" / "scores.csv").read_bytes() for run in ("local", name))
    return report(what, "the same scores" if local == remote else "other scores", "the same", local == remote)
