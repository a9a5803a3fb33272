"""The index of an exported folder: its runs, and where the files that they read now lie."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from stacklab.core.errors import StacklabError, describe
from stacklab.storage.results import check_format

EXPORT_FORMAT_VERSION = 1
INDEX = "export.json"
CODE = "code"


@dataclass(frozen=True)
class ExportedRun:
    """Its paths are relative to the exported folder."""

    run_id: str
    folder: str
    files: dict[str, str]
    """By config key. The data is absent if it was left out."""


def write_index(runs: list[ExportedRun], folder: Path) -> None:
    index = {"format_version": EXPORT_FORMAT_VERSION, "runs": [asdict(run) for run in runs]}
    (folder / INDEX).write_text(json.dumps(index, indent=2, ensure_ascii=False), "utf-8")


def read_index(folder: Path) -> list[ExportedRun]:
    try:
        index = json.loads((folder / INDEX).read_text("utf-8"))
        version, runs = index["format_version"], index["runs"]
        check_format(version, EXPORT_FORMAT_VERSION, f"The export in {folder}")
        return [ExportedRun(run["run_id"], run["folder"], run["files"]) for run in runs]
    except (json.JSONDecodeError, KeyError, TypeError) as error:
        raise StacklabError(f"{folder / INDEX} is damaged: {describe(error)}") from error
