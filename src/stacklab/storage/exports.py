"""The index of an exported folder: its runs, and where the files that they read now lie."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from stacklab.core.errors import StacklabError
from stacklab.storage.lengths import check_lengths, lengths_of, reading
from stacklab.storage.results import check_format

EXPORT_FORMAT_VERSION = 1
INDEX = "export.json"
CODE = "code"
DATA = "data"


@dataclass(frozen=True)
class ExportedRun:
    """Its paths are relative to the exported folder."""

    run_id: str
    folder: str
    files: dict[str, str]
    """The path of each input file, by config key. The data is absent if it was left out."""
    positive: int | None = None
    """The place of `data.positive` among the classes, where its label was left out with the data."""


def is_export(reference: str, *, must_be: bool = False) -> bool:
    """Whether a word names an exported folder. With `must_be`, any other folder is an error."""
    try:
        is_folder = (folder := Path(reference).expanduser()).is_dir()
    except (OSError, RuntimeError):  # A run's name may be too long for a path, or start with a tilde.
        return False
    if must_be and is_folder and not (folder / INDEX).is_file():
        raise StacklabError(
            f"'{reference}' is not an exported folder: it has no {INDEX}. `stacklab export` writes one."
        )
    return is_folder and (folder / INDEX).is_file()


def write_index(runs: list[ExportedRun], options: dict[str, Any], folder: Path) -> None:
    """`options` are those of the export's comparison."""
    inputs = [*folder.glob(f"{DATA}/**/*"), *folder.glob(f"{CODE}/**/*")]
    index = {"format_version": EXPORT_FORMAT_VERSION, "runs": [asdict(run) for run in runs]}
    index["comparison"] = options
    index["lengths"] = lengths_of(inputs, folder)
    (folder / INDEX).write_text(json.dumps(index, indent=2, ensure_ascii=False), "utf-8")


def stored_options(folder: Path) -> dict[str, Any]:
    with reading(folder / INDEX) as file:
        return json.loads(file.read_text("utf-8")).get("comparison", {})


def read_index(folder: Path) -> list[ExportedRun]:
    with reading(folder / INDEX) as file:
        index = json.loads(file.read_text("utf-8"))
        check_format(index["format_version"], EXPORT_FORMAT_VERSION, f"The export in {folder}")
        check_lengths(index.get("lengths", {}), folder)
        return [ExportedRun(run["run_id"], run["folder"], run["files"], run.get("positive")) for run in index["runs"]]
