"""Writing a set of tables and figures in place of an earlier set."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from stacklab.core.errors import StacklabError
from stacklab.storage.ownership import OutputFolder
from stacklab.storage.spreadsheet import write_csv

Content: TypeAlias = pd.DataFrame | str | bytes


def write_folder(output: OutputFolder, contents: Mapping[str, Content]) -> None:
    try:
        with tempfile.TemporaryDirectory(prefix="stacklab-") as draft:
            for name, content in contents.items():
                if isinstance(content, pd.DataFrame):
                    write_csv(content, Path(draft, name))
                else:
                    Path(draft, name).write_bytes(content.encode() if isinstance(content, str) else content)
            output.replace_with(Path(draft))
    except OSError as error:
        raise StacklabError(f"Cannot write the {output.kind} to '{output.path}': {error.strerror}.") from error
