"""Writing a command's table to the file that -o names, or else to standard output."""

import argparse
import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from stacklab.cli.console import err
from stacklab.core.errors import StacklabError

if TYPE_CHECKING:
    import pandas as pd


def add_output_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="a CSV file; by default standard output")


def checked_output(output: Path | None, what: str, inputs: dict[str, Path | str | None]) -> Path | None:
    """`inputs` are the files that must not be overwritten, by what to call them."""
    if output is None:
        return None
    output = output.expanduser()
    if output.is_dir():
        raise StacklabError(f"-o: '{output}' is a folder, not a file.")
    for name, file in inputs.items():
        if (
            file is not None
            and output.exists()
            and (read := Path(file).expanduser()).exists()
            and output.samefile(read)
        ):
            raise StacklabError(f"-o: '{output}' is {name}, which would be overwritten. Name another.")
    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".tsv"):
        raise StacklabError(f"-o: {what} are written as CSV, so name the file '{output.with_suffix('.csv')}'.")
    return output


def write_output(table: "pd.DataFrame", what: str, output: Path | None) -> None:
    from stacklab.storage.spreadsheet import write_csv

    if output is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")  # As in a file. The locale's own may lack a label's letters.
        write_csv(table, sys.stdout)
        return
    output.parent.mkdir(parents=True, exist_ok=True)
    write_csv(table, output)
    err.print(f"Wrote {len(table):,} {what} to {output}", soft_wrap=True)
