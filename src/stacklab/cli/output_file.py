"""Writing a command's table to the file that -o names, or else to standard output."""

import argparse
import io
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from stacklab.cli.console import err
from stacklab.core.errors import StacklabError
from stacklab.tracking.location import Location

if TYPE_CHECKING:
    import pandas as pd

Inputs = Iterable[tuple[str, Path | str | None]]
"""Files that must not be overwritten, each with what to call it."""

_SOURCE_SUFFIXES = (".py", ".ipynb", ".yaml", ".yml")


def add_output_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="a CSV file; by default standard output")


def checked_output(output: Path | None, what: str, location: Location, inputs: Inputs) -> Path | None:
    """The path of a CSV file that may be written."""
    if output is None:
        return None
    output = output.expanduser()
    if output.is_dir():
        raise StacklabError(f"-o: '{output}' is a folder, not a file.")
    check_is_no_input(output, location, inputs)
    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".tsv"):
        raise StacklabError(f"-o: {what} are written as CSV, so name the file '{output.with_suffix('.csv')}'.")
    return output


def check_is_no_input(output: Path, location: Location, inputs: Inputs) -> None:
    """Refuse to overwrite a file that the command or its run depends on. Any other named file may be replaced."""
    if not output.is_file():
        return
    names = [name for name, file in inputs if file is not None and _is_same(output, Path(file).expanduser())]
    names += ["a part of the store"] * location.holds(output)
    names += ["code or a config"] * (output.suffix.lower() in _SOURCE_SUFFIXES)
    if names:
        raise StacklabError(f"-o: '{output}' is {names[0]}, which would be overwritten. Name another.")


def write_output(table: "pd.DataFrame", what: str, output: Path | None) -> None:
    from stacklab.storage.ownership import written_whole
    from stacklab.storage.spreadsheet import write_csv

    if output is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # The locale's encoding may lack a label's letters.
        write_csv(table, sys.stdout)
        return
    with written_whole(output) as draft:
        write_csv(table, draft)
    err.print(f"Wrote {len(table):,} {what} to {output}", soft_wrap=True)


def _is_same(output: Path, file: Path) -> bool:
    return os.path.exists(file) and output.samefile(file)  # noqa: PTH110 (Path.exists raises for a locked folder)
