"""Learn the order of the members of `experiment=best`, and write it into conf/experiment/best.yaml.

The candidates are the learners that the file defines. They are fitted on R's datasets, of which no benchmark uses any.
That takes about half an hour on two cores, and the predictions are kept in FOLDER for the next time.
"""

import argparse
import textwrap
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.portfolio.collecting import RECIPE, TABLES, collect
from benchmarks.portfolio.ordering import SIZES, held_out_excess, learn_orders
from benchmarks.portfolio.tables import Table
from stacklab.learners.catalog import read_yaml
from stacklab.scheduling.portfolio import Order

_BLOCK = "\nportfolio:\n"
_ALLOWANCES = [0.25, 1.0, 4.0]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.portfolio", description=__doc__)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", choices=SIZES, default=SIZES, help="the orders to replace")
    args = parser.parse_args()
    folder = args.folder.resolve()
    collect(folder)
    tables = [Table.read(folder, name) for name in TABLES.index]
    with threadpool_limits(1):
        present = {each["rows"]: Order(**each) for each in read_yaml(RECIPE)["portfolio"]}
        _write([order if order.rows in args.rows else present[order.rows] for order in learn_orders(tables)])
        learned, shuffled = held_out_excess(tables, _ALLOWANCES)
    print("Test loss above that of all the members, on tables that did not choose the order:")
    for allowances, ours, by_chance in zip(_ALLOWANCES, learned, shuffled, strict=True):
        print(
            f"  in {allowances:g} times the time of a run without a budget: {ours:+.1%}; in any order: {by_chance:+.1%}"
        )


def _write(orders: list[Order]) -> None:
    """The block `portfolio` is the last of the file."""
    lines = []
    for each in orders:
        listed = textwrap.fill(f"[{', '.join(each.order)}]", 120, initial_indent=" " * 6, subsequent_indent=" " * 7)
        lines += [f"  - rows: {each.rows}", "    order:", listed]
    before = RECIPE.read_text("utf-8").partition(_BLOCK)[0]
    RECIPE.write_text(before + _BLOCK + "\n".join(lines) + "\n", "utf-8")


if __name__ == "__main__":
    main()
