"""Writing a result to a folder and reading it back."""

import json
import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

import pandas as pd
import yaml

from stacklab.core.errors import StacklabError, describe
from stacklab.core.metrics import Metric
from stacklab.storage.consistency import check_consistent
from stacklab.storage.lengths import check_lengths, damaged, lengths_of, reading
from stacklab.storage.migrations.table import upgraded
from stacklab.storage.result_copies import CONFIG, MANIFEST, PREDICTION_FILES, REPORT, TABLE_FILES, result_folder
from stacklab.storage.spreadsheet import unguard, write_csv
from stacklab.storage.tables import COLUMNS, Manifest, RunResult, SplitPredictions

FORMAT_VERSION = 3

_OPTIONAL_FILES = ["row_weights.parquet", "test_units.parquet"]
_UNFIT_FOR_A_FOLDER = re.compile(r'[\x00-\x1f\x7f/\\%#:*?"<>|]|^\.|[. ]$')
_TEXT_COLUMNS = {
    *("split", "method", "kind", "metric", "member", "learner", "baseline"),
    *("class", "fold", "state", "params", "message", "edges", "feature", "basis", "column", "level", "parameter"),
}
_TEXT_TYPES = dict.fromkeys(_TEXT_COLUMNS, pd.api.types.pandas_dtype("str"))
_ESSENTIAL_TABLES = ("scores", "splits")
"""A result without one of these tables is damaged."""


def write_result(result: RunResult, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in COLUMNS:
        write_csv(getattr(result, name), folder / f"{name}.csv")
    for split, predictions in result.predictions.items():
        _split_folder(folder, split).mkdir(parents=True, exist_ok=True)
        for name, table in predictions.tables.items():
            table.to_parquet(_split_folder(folder, split) / f"{name}.parquet", index=False)
    (folder / CONFIG).write_text(yaml.safe_dump(result.config, sort_keys=False, allow_unicode=True), "utf-8")
    metrics = [metric.description for metric in result.manifest.metrics.values()]
    lengths = lengths_of((folder / name for name in (CONFIG, *TABLE_FILES)), folder)
    manifest = {"format_version": FORMAT_VERSION, **vars(result.manifest), "metrics": metrics, "lengths": lengths}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2, ensure_ascii=False, default=str), "utf-8")


def read_result(folder: Path, run_id: str = "", *, with_predictions: bool = True) -> RunResult:
    try:
        return _read_result(folder, run_id, with_predictions)
    except StacklabError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise StacklabError(f"A result file in {folder} is damaged: {describe(error)}") from error


def _read_result(folder: Path, run_id: str, with_predictions: bool) -> RunResult:
    with reading(folder / MANIFEST) as file:
        manifest = json.loads(file.read_text("utf-8"))
    check_format(version := manifest.pop("format_version"), FORMAT_VERSION, f"The results of '{manifest.get('name')}'")
    check_lengths(manifest.get("lengths", {}), folder)
    manifest, config = upgraded("result", (manifest, _read_config(folder)), version)
    manifest["metrics"] = {description["name"]: Metric(**description) for description in manifest["metrics"]}
    tables = {name: _read_table(folder, name) for name in COLUMNS}
    tables["comparisons"]["basis"] = tables["comparisons"]["basis"].astype("str").fillna("splits")
    splits = _stored_split_folders(folder, list(tables["splits"]["split"])) if with_predictions else {}
    result = RunResult(
        config=config,
        manifest=Manifest(**{key: value for key, value in manifest.items() if key in Manifest.__annotations__}),
        predictions={split: _read_predictions(files) for split, files in splits.items()},
        run_id=run_id,
        **tables,
    )
    if "lengths" not in manifest:
        check_consistent(result, folder)
    return result


def copy_result(source: Path, destination: Path) -> None:
    """Replaces any result that is there. The user's files stay, and one that is in the way is an error."""
    result_folder(destination).replace_with(source)


def result_file_names(splits: Iterable[str]) -> list[str]:
    """The path in its folder of each file that a run with these splits may write."""
    by_split = [*PREDICTION_FILES, *_OPTIONAL_FILES]
    predictions = [(_split_folder(Path(), split) / name).as_posix() for split in splits for name in by_split]
    return [MANIFEST, CONFIG, *TABLE_FILES, REPORT, *predictions]


def check_format(found: int, supported: int, what: str) -> None:
    """Refuse what a newer stacklab wrote."""
    if found > supported:
        raise StacklabError(
            f"{what} cannot be opened: the format version is {found}, and this stacklab reads up to {supported}. "
            "Upgrade to a newer stacklab."
        )


def url_safe(name: str) -> str:
    """A folder's name in remote storage, with `=XX` for `%XX`. A server would turn `%2F` back into a slash."""
    return re.sub("=(?=[0-9A-F]{2})", "%3D", name).replace("%", "=")


def _stored_split_folders(folder: Path, splits: list[str]) -> dict[str, Path]:
    """The folder of each split.

    Either all the names are `url_safe` or none is, since one split's name may look like another's escaped name.
    """
    local = {split: _split_folder(folder, split) for split in splits}
    remote = {split: path.with_name(url_safe(path.name)) for split, path in local.items()}
    return remote if all(path.is_dir() for path in remote.values()) else local


def _split_folder(folder: Path, split: str) -> Path:
    # A split is named by a user's file, so its name must not be able to leave the folder.
    return folder / "splits" / _UNFIT_FOR_A_FOLDER.sub(lambda found: f"%{ord(found[0]):02X}", split)


def _read_config(folder: Path) -> dict:
    with reading(folder / CONFIG) as file:
        config = yaml.safe_load(file.read_text("utf-8"))
    if not isinstance(config, dict):
        raise damaged(file, "it holds no settings")
    return config


def _read_predictions(folder: Path) -> SplitPredictions:
    files = [folder / name for name in PREDICTION_FILES]
    files += [folder / name for name in _OPTIONAL_FILES if (folder / name).exists()]
    return SplitPredictions(**{file.stem: _read_parquet(file) for file in files})


def _read_parquet(file: Path) -> pd.DataFrame:
    with reading(file):
        return pd.read_parquet(file)


def _read_table(folder: Path, name: str) -> pd.DataFrame:
    """Read a table. A missing table or column is read as empty, so adding one does not change the format."""
    file = folder / f"{name}.csv"
    if name not in _ESSENTIAL_TABLES and not file.exists():
        return pd.DataFrame(columns=COLUMNS[name])
    with reading(file):
        content = file.read_bytes()
        table = pd.read_csv(BytesIO(content), dtype=_TEXT_TYPES, keep_default_na=False, na_values=[""])
    if b"'" in content:  # A guarded cell starts with an apostrophe, and most tables have none.
        for column in _TEXT_COLUMNS.intersection(table.columns):
            table[column] = table[column].map(unguard).astype("str")
    return table.reindex(columns=list(dict.fromkeys([*COLUMNS[name], *table.columns])))
