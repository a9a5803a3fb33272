"""Measure the figures of docs/performance.md, on an otherwise idle machine. Exits 1 if a target is missed."""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.accuracy import accuracy
from benchmarks.reading import reading
from benchmarks.scale import cluster, rows
from benchmarks.speed import cores, overhead, speed

NAMES = ("speed", "cores", "overhead", "accuracy", "rows", "reading", "cluster")
USUAL_BASELINE = Path(__file__).resolve().parents[2] / "shared" / "peers" / "plain_stack.py"


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}; by default all")
    parser.add_argument("--baseline", type=Path, default=USUAL_BASELINE, metavar="FILE", help="the script for `speed`")
    args = parser.parse_args()
    if unknown := set(args.names) - set(NAMES):
        parser.error(f"there is no benchmark '{unknown.pop()}'")
    functions = (partial(speed, baseline=args.baseline), cores, overhead, accuracy, rows, reading, cluster)
    benchmarks, met = dict(zip(NAMES, functions, strict=True)), []
    for name in args.names or NAMES:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="stacklab-benchmark-") as folder:
            met += benchmarks[name](Path(folder))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
