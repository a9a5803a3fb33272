"""The copy of a result that `output=` asks for, in a folder that may hold the user's own files."""

import csv
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow.parquet
import yaml

from stacklab.storage.ownership import OutputFolder, is_own_page, written_with
from stacklab.storage.tables import COLUMNS

MANIFEST, CONFIG, REPORT = "manifest.json", "config.yaml", "report.html"
PREDICTION_FILES = ["oof.parquet", "test_members.parquet", "test.parquet", "cv.parquet"]
TABLE_FILES = [f"{name}.csv" for name in COLUMNS]


def result_folder(folder: Path) -> OutputFolder:
    return OutputFolder(folder, "result", _recognised)


def _recognised(folder: Path) -> Iterator[Path]:
    """The files that came with the folder's manifest, and still have the form that stacklab gives them."""
    if not _has_our_form(manifest := folder / MANIFEST):
        return
    candidates = [folder / name for name in (MANIFEST, CONFIG, REPORT, *TABLE_FILES)]
    candidates += [file for name in PREDICTION_FILES for file in folder.glob(f"splits/*/{name}")]
    yield from filter(_has_our_form, written_with(manifest, candidates))


def _has_our_form(file: Path) -> bool:
    with suppress(OSError, ValueError, TypeError, csv.Error, yaml.YAMLError):
        if file.suffix == ".parquet":
            return [name for name in pyarrow.parquet.read_schema(file).names if name != "fold"][:2] == ["row", "y"]
        if file.suffix == ".html":
            return is_own_page(file)
        text = file.read_text("utf-8")
        if file.name == MANIFEST:
            return {"format_version", "member_fits"} <= set(json.loads(text))
        if file.name == CONFIG:
            config = yaml.safe_load(text)
            return "meta_learner" in config and yaml.safe_dump(config, sort_keys=False, allow_unicode=True) == text
        header, *rows = csv.reader(text.splitlines(keepends=True))
        is_our_header = header[:2] == COLUMNS[file.stem][:2] and set(header) <= {*COLUMNS[file.stem], "class"}
        return is_our_header and all(len(row) == len(header) for row in rows)
    return False
