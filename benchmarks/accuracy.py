"""`experiment=best` against AutoGluon's recorded scores."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import pandas as pd

from benchmarks.measuring import DATASETS, SUITE, measure, on_fixed_splits, planned_seconds, report, stack_loss


def accuracy(folder: Path) -> Iterator[bool]:
    theirs = pd.read_csv(SUITE / "autogluon.csv").groupby("dataset").agg({"loss": "mean", "cpu_seconds": "sum"})
    ratios, estimates, cpu_seconds = {}, {}, 0.0
    print("| Dataset | stacklab | AutoGluon | Ratio | CPU seconds | AutoGluon's | Planned |")
    print("|---|" + "--:|" * 6)
    for name in DATASETS.index:
        cost = measure([*on_fixed_splits(name), "experiment=best"], folder / name)
        estimates[name] = planned_seconds([*on_fixed_splits(name), "experiment=best"], folder / name) / cost.seconds
        loss = stack_loss(folder / name)
        ratios[name] = loss / theirs.loss[name]
        cpu_seconds += cost.cpu_seconds
        losses = f"{loss:.5g} | {theirs.loss[name]:.5g} | {ratios[name]:.3f}"
        times = f"{cost.cpu_seconds:.0f} | {theirs.cpu_seconds[name]} | {estimates[name]:.2f}"
        print(f"| {name} | {losses} | {times} |", flush=True)

    wins, worst = sum(ratio < 1 for ratio in ratios.values()), max(ratios.values())
    # AutoGluon is so far off on meats that it would flatter the mean.
    mean = geometric_mean([ratio for name, ratio in ratios.items() if name != "meats"])
    share = cpu_seconds / theirs.cpu_seconds.sum()
    yield report("datasets won", f"{wins} of {len(ratios)}", "10", wins == 10)
    yield report("worst ratio", f"{worst:.3f}", "1.03 or less", worst <= 1.03)
    yield report("geometric mean without meats", f"{mean:.3f}", "0.935 or less", round(mean, 3) <= 0.935)
    yield report("share of AutoGluon's CPU time", f"{share:.2f} ({cpu_seconds:.0f} s)", "0.5 or less", share <= 0.5)
    low, high = min(estimates.values()), max(estimates.values())
    yield report("plan's estimate over the time taken", f"{low:.2f} to {high:.2f}", "0.5 to 2", 0.5 <= low <= high <= 2)
