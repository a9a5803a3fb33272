"""Measure the figures of docs/performance.md, on an otherwise idle machine. Exits 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from benchmarks.accuracy import accuracy
from benchmarks.budgets import budgets, resume
from benchmarks.large_tables import large, million
from benchmarks.one_step import explaining, one_step
from benchmarks.prediction import prediction
from benchmarks.reading import reading
from benchmarks.scale import cluster, rows
from benchmarks.speed import cores, many_runs, overhead, same_error, speed
from benchmarks.survival import survival
from benchmarks.tab_arena import arena, arena_budget
from benchmarks.tuning import tuning

_OF_SPEED = (speed, same_error, tuning, cores, overhead, reading, prediction, many_runs)
_OF_THE_BEST_RECIPE = (accuracy, arena, arena_budget, large, budgets, resume, million, survival, one_step, explaining)
BENCHMARKS = {each.__name__: each for each in (*_OF_SPEED, *_OF_THE_BEST_RECIPE, rows, cluster)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--baseline", help=argparse.SUPPRESS)  # The script that it named is in this folder.
    args = parser.parse_args()
    if unknown := set(args.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark '{unknown.pop()}'")
    met = []
    for name in args.names or BENCHMARKS:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="stacklab-benchmark-") as folder:
            met += BENCHMARKS[name](Path(folder))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
