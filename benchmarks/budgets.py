"""What a budget buys, how well it is kept, and whether it survives a kill."""

import json
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks import large_tables, tab_arena
from benchmarks.measuring import STACKLAB, fitting_seconds, measure, on_all_cores, report, stack_loss

_TABLES, _BUDGETS = ("airfoil", "wine", "hotel_rates", "flights"), (30, 120, 600)
_FIGURE = Path(__file__).parents[1] / "docs" / "budgets.svg"
_EXHAUSTED = "More members would not help"
_KILLED_BUDGET = 60


def budgets(folder: Path) -> Iterator[bool]:
    """Each run has one core, and all cores have a run. It redraws the figure in the docs."""

    def run(job: tuple[str, int]) -> dict[str, float]:
        name, budget = job
        place = folder / f"{name}-{budget}"
        printed = measure([*_command(name, place), f"budget={budget}", "n_jobs=1"], place).printed
        loss, used = stack_loss(place), fitting_seconds(place) / budget
        print(f"{name}, budget {budget}: loss {loss:.5g}, {used:.0%} used", flush=True)
        return {"loss": loss, "used": used, "is_exhausted": _EXHAUSTED in " ".join(printed.split())}

    runs = pd.DataFrame(on_all_cores(run, [(name, budget) for budget in reversed(_BUDGETS) for name in _TABLES])).T
    least, most = runs["used"][~runs["is_exhausted"].astype(bool)].min(), runs["used"].max()
    yield report("least use of a budget that more members could have filled", f"{least:.0%}", "80%", least >= 0.8)
    yield report("most use of a budget", f"{most:.0%}", "115% or less", most <= 1.15)
    losses = runs["loss"].astype(float).unstack(0)[list(_TABLES)]
    relative = losses / losses.iloc[0]
    means = relative.mean(axis=1)
    figure = ", ".join(f"{mean:.4f}" for mean in means)
    yield report("mean loss, relative to that at 30 s", figure, "falling", bool((means.diff().dropna() < 0).all()))
    _draw(relative.assign(mean=means))
    on_all_cores(lambda name: measure([STACKLAB, "rerun", "latest", "--check"], folder / f"{name}-30"), _TABLES)
    print("Each rerun of a budget of 30 s matches.")  # `measure` stops at a mismatch.


def resume(folder: Path) -> Iterator[bool]:
    """A run on all cores is killed half-way through its budget, and is started again."""
    command = [*_command("wine", folder), f"budget={_KILLED_BUDGET}", "cache=true"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not _cached_units(folder):
            time.sleep(0.1)
        time.sleep(_KILLED_BUDGET / 2)
        process.kill()
    cached = _cached_units(folder)
    measure(command, folder)
    reused = json.loads((folder / "results" / "manifest.json").read_text("utf-8"))["cache_hits"]
    yield report("cached fits that were used again", f"{reused} of {cached}", "90% or more", reused >= 0.9 * cached > 0)
    used = fitting_seconds(folder) / _KILLED_BUDGET
    yield report("share of the budget that the second run took", f"{used:.0%}", "65% or less", used <= 0.65)
    measure([STACKLAB, "rerun", "latest", "--check"], folder)
    print("Its rerun matches.")


def _command(name: str, place: Path) -> list[str]:
    is_large = name in large_tables.TABLES.index
    return [
        *(large_tables.on_its_split(name) if is_large else tab_arena.on_its_split(name, 0, place)),
        "experiment=best",
    ]


def _cached_units(folder: Path) -> int:
    """One entry of the cache is the budget's own."""
    return max(0, len(list(folder.glob("**/cache/*/*.npz"))) - 1)


def _draw(relative: pd.DataFrame) -> None:
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, losses in relative.items():
        style = {"color": "black", "linewidth": 2.5} if name == "mean" else {"linewidth": 1.2}
        axes.plot(100 * (losses - 1), marker="o", label=name, **style)
    axes.set(xscale="log", xlabel="Budget in seconds, on one core", ylabel="Change of the test loss from 30 s (%)")
    axes.set_xticks(_BUDGETS, map(str, _BUDGETS))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(_FIGURE, metadata={"Date": None, "Creator": None})
