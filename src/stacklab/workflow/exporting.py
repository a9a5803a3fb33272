"""Runs as a folder that a reviewer can read and run, with no store."""

import filecmp
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import numpy as np
import pandas as pd

from stacklab.core.errors import StacklabError, warn
from stacklab.data.sources import builtin_file
from stacklab.execution.code import code_digests, copy_user_code
from stacklab.execution.imports import with_requirements
from stacklab.experiment.experiment import Experiment
from stacklab.report.comparison_files import write_comparison
from stacklab.report.page import render_export_page
from stacklab.stats.comparison import build_comparison
from stacklab.stats.provenance import changed_entries
from stacklab.storage.exports import CODE, ExportedRun, read_index, write_index
from stacklab.storage.results import read_result
from stacklab.storage.spreadsheet import write_csv
from stacklab.storage.tables import RunResult
from stacklab.tracking.models import MODEL_NAME, download_model
from stacklab.tracking.runs import download_result
from stacklab.tracking.store import Store
from stacklab.workflow.jobs import allow_imports_from
from stacklab.workflow.logged import input_files, rebuild_job, with_files

_DATA = "data"
_LONGEST_FOLDER_NAME = 40


def export(store: Store, runs: list[RunResult], overrides: Sequence[str], folder: Path, *, with_data: bool) -> None:
    """The folder appears whole or not at all."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise StacklabError(f"-o: '{folder}' exists and is not an empty folder. Name a new one.")
    experiments = [_as_it_ran(run, store, overrides) for run in runs]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".stacklab-", dir=folder.parent) as scratch:
        draft, entries = Path(scratch) / "export", []
        for number, (run, experiment) in enumerate(zip(runs, experiments, strict=True), start=1):
            own = f"runs/{number}-{re.sub(r'[^A-Za-z0-9_]+', '-', run.manifest.name)[:_LONGEST_FOLDER_NAME]}".strip("-")
            download_result(store, run.run_id, draft / own)
            download_model(store, run.run_id, draft / own / MODEL_NAME)
            write_csv(_sides(experiment), draft / own / "train_test.csv")
            entries.append(ExportedRun(run.run_id, own, _copy_inputs(experiment, draft, with_data)))
        (draft / CODE).mkdir()
        if not copy_user_code([target for each in experiments for target in each.targets], draft / CODE):
            (draft / CODE).rmdir()
        with suppress(StacklabError):  # Runs that cannot be compared can still be repeated.
            if len(runs) > 1:
                write_comparison(build_comparison(runs), draft / "comparison")
        write_index(entries, draft)
        (draft / "requirements.txt").write_text(_requirements(runs), "utf-8")
        (draft / "README.md").write_text(render_export_page(runs, entries, draft), "utf-8")
        folder.mkdir(exist_ok=True)
        for entry in draft.iterdir():
            entry.rename(folder / entry.name)


def exported_runs(folder: Path) -> list[RunResult]:
    """Each with a config that reads the folder's own files, and works on this machine."""
    folder = folder.resolve()
    allow_imports_from(folder / CODE)
    runs = []
    for entry in read_index(folder):
        run = read_result(folder / entry.folder, entry.run_id, with_predictions=False)
        config = with_files(run.config, {key: str(folder / file) for key, file in entry.files.items()})
        config |= {"executor": {"kind": "local"}, "n_jobs": None}
        runs.append(replace(run, config=config, manifest=replace(run.manifest, working_folder=str(folder))))
    return runs


def _as_it_ran(run: RunResult, store: Store, overrides: Sequence[str]) -> Experiment:
    local = replace(run, config=run.config | {"executor": {"kind": "local"}})
    experiment, name = rebuild_job(local, store.location, overrides).experiment, run.manifest.name
    if {split.name: split.fingerprint for split in experiment.splits} != run.manifest.split_fingerprints:
        raise StacklabError(
            f"The data or the splits of '{name}' have changed since it ran, so an export would not repeat it. "
            "Add data.path=FILE or splits.path=FILE for the file as it was, or start a new run."
        )
    if edited := set(changed_entries(run.manifest.code_digests, code_digests(experiment.targets))) - {"stacklab"}:
        warn(f"The module {min(edited)} was edited after '{name}' ran. It is exported as it is, so scores may differ.")
    return experiment


def _sides(experiment: Experiment) -> pd.DataFrame:
    """`split, row, side`."""
    tables = [
        pd.DataFrame({"split": split.name, "row": np.sort(split.dataset.row_numbers[positions]), "side": side})
        for split in experiment.splits
        for side, positions in (("train", split.train), ("test", split.test))
    ]
    return pd.concat(tables)


def _copy_inputs(experiment: Experiment, folder: Path, with_data: bool) -> dict[str, str]:
    if with_data and (builtin := experiment.settings.data.builtin):
        _copy(builtin_file(builtin), folder)  # For reading. A rerun takes stacklab's own.
    files = input_files(experiment.config()).items()
    return {key: _copy(Path(file).expanduser(), folder) for key, file in files if with_data or key != "data.path"}


def _copy(file: Path, folder: Path) -> str:
    """Runs that read the same file share a copy. Another of the same name goes into a folder of its own."""
    copy, number = folder / _DATA / file.name, 1
    while copy.exists() and not filecmp.cmp(file, copy, shallow=False):
        copy = folder / _DATA / str(number := number + 1) / file.name
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, copy)
    return copy.relative_to(folder).as_posix()


def _requirements(runs: list[RunResult]) -> str:
    """What is installed here, but the versions that the runs recorded where they did."""
    recorded = {name: version for run in runs for name, version in run.manifest.versions.items()}
    versions = with_requirements(metadata.distribution("stacklab")) | recorded
    python, stacklab = versions.pop("python", ""), versions.pop("stacklab")
    # A library that came with no record of its files has a digest for a version, which no installer could find.
    pins = [f"{name}=={version}" for name, version in versions.items() if not re.fullmatch(r"[0-9a-f]{16}", version)]
    return "\n".join([f"# For stacklab {stacklab}, on Python {python}", *sorted(pins, key=str.lower), ""])
