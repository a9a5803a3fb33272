"""`experiment=best` against TabArena's published errors. Each run has one core, and all cores have a run."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, mean

import pandas as pd

from benchmarks.measuring import STACKLAB, Cost, measure, on_all_cores, report

ARENA = Path(__file__).with_name("arena")
TABLES = pd.read_csv(ARENA / "datasets.csv", index_col="dataset")
_PUBLISHED = pd.read_csv(ARENA / "published.csv").set_index(["split", "dataset", "method"])["error"].sort_index()
_RIVAL, _GOAL = "AutoGluon 1.4 (best, 4h)", "AutoGluon 1.5 (extreme, 4h)"


def arena(folder: Path) -> Iterator[bool]:
    """Without a budget, on all three splits."""
    for split in (0, 1, 2):
        errors, costs = _errors(folder, split)
        ratios, seconds = _compare(errors, split), mean(cost.cpu_seconds for cost in costs)
        if split == 0:
            ratio = ratios[_RIVAL]
            yield report(f"error over that of {_RIVAL}", f"{ratio:.3f}", "1.005 or less", ratio <= 1.005)
            yield report("CPU seconds a table", f"{seconds:.0f}", "60 or less", seconds <= 60)


def arena_budget(folder: Path) -> Iterator[bool]:
    ratio = _compare(_errors(folder, 0, "budget=300")[0], 0)[_RIVAL]
    yield report(f"error over that of {_RIVAL}, at 300 s", f"{ratio:.3f}", "0.985 or less", ratio <= 0.985)


def on_its_split(name: str, split: int, folder: Path) -> list[str]:
    """It writes the file of that one split into the folder. TabArena takes equal rows for independent cases."""
    folder.mkdir(parents=True, exist_ok=True)
    pd.read_csv(ARENA / f"{name}.splits.csv")[[str(split)]].to_csv(folder / "split.csv", index=False)
    data = [f"data.path={ARENA / name}.parquet", f"data.target={TABLES.target[name]}", f"data.task={TABLES.task[name]}"]
    return [STACKLAB, *data, "data.copies=apart", "splits.path=split.csv", "cache=false", "output=results"]


def _errors(folder: Path, split: int, *overrides: str) -> tuple[pd.Series, list[Cost]]:
    def run(name: str) -> tuple[float, Cost]:
        place, metric = folder / f"{name}-{split}", TABLES.metric[name]
        options = ["experiment=best", "n_jobs=1", f"metric={metric}", *overrides]
        cost = measure([*on_its_split(name, split, place), *options], place)
        summary = pd.read_csv(place / "results" / "summary.csv")
        score = summary.query(f"kind == 'stack' and metric == 'test_{metric}'")["mean"].item()
        print(f"{name}, split {split}: {metric} {score:.5g} in {cost.cpu_seconds:.0f} CPU seconds", flush=True)
        return 1 - score if metric == "roc_auc" else score, cost

    results = on_all_cores(run, TABLES.sort_values("rows", ascending=False).index)
    return pd.Series({name: error for name, (error, _) in results.items()}), [cost for _, cost in results.values()]


def _compare(errors: pd.Series, split: int) -> pd.Series:
    """Prints our errors over the published ones, and returns their geometric mean for each method."""
    published = _PUBLISHED[split].unstack().loc[TABLES.index]
    ratios = published.rdiv(errors, axis=0).loc[TABLES.index]
    shown = ratios[[_RIVAL, _GOAL]] if split == 0 else ratios
    print(pd.concat([shown, shown.apply(geometric_mean).to_frame("geometric mean").T]).round(3).to_string())
    places = (ratios > 1).sum(axis=1) + 1
    print(f"Mean place: {places.mean():.1f} of {published.shape[1] + 1}", flush=True)
    return ratios.apply(geometric_mean)
