"""Runs as a folder that a reviewer can read and run, with no store."""

import filecmp
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from importlib import metadata
from importlib.machinery import all_suffixes
from pathlib import Path

import numpy as np
import pandas as pd

from stacklab.commands.blinding import without_cells, without_places
from stacklab.commands.changed_data import has_file_changed, is_by_this_code
from stacklab.commands.comparing import Options, read_for_comparing, readers_of_export
from stacklab.commands.inputs import input_files, with_files
from stacklab.commands.jobs import Request, allow_imports_from, settings_and_data
from stacklab.commands.logged import logged_config, rebuild_job
from stacklab.core.errors import StacklabError, collected_warnings, warn
from stacklab.data.sources import builtin_file
from stacklab.execution.code import code_digests, copy_user_code
from stacklab.execution.imports import with_requirements
from stacklab.experiment.experiment import Experiment
from stacklab.report import page
from stacklab.report.table import one_line
from stacklab.stats.provenance import changed_entries
from stacklab.stats.scores import method_kinds
from stacklab.storage.exports import CODE, DATA, ExportedRun, read_index, write_index
from stacklab.storage.results import REPORT, read_result, write_result
from stacklab.storage.spreadsheet import write_csv
from stacklab.storage.tables import RunResult
from stacklab.tracking.models import MODEL_NAME, download_model
from stacklab.tracking.runs import load_result
from stacklab.tracking.store import Store

_LONGEST_FOLDER_NAME = 40


def export(
    store: Store, runs: list[RunResult], overrides: Sequence[str], folder: Path, options: Options, *, with_data: bool
) -> None:
    """Write the runs to a folder. If that fails, no part of the folder is left behind."""
    if os.path.lexists(folder) and (not folder.is_dir() or any(folder.iterdir())):
        raise StacklabError(f"-o: '{folder}' exists and is not an empty folder. Name a new one.")
    experiments = [_as_it_ran(run, store, overrides) for run in runs]
    lacking = {key for each in experiments for key in input_files(each.config()) if not _is_copied(key, with_data)}
    rerun_command = shlex.join(["stacklab", "rerun", ".", "--check", *(f"{key}=FILE" for key in sorted(lacking))])
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".stacklab-", dir=folder.parent) as scratch:
        draft, entries, shown = Path(scratch) / "export", [], []
        for number, (run, experiment) in enumerate(zip(runs, experiments, strict=True), start=1):
            whole = replace(load_result(store, run.run_id), rerun_command=one_line(rerun_command))
            entry, result = _write_run(whole, experiment, draft, number, with_data)
            if with_data:
                download_model(store, run.run_id, draft / entry.folder / MODEL_NAME)
            entries.append(entry)
            shown.append(replace(result, predictions={}))
        _copy_code(experiments, draft / CODE, with_data)
        write_index(entries, options.given, draft)
        _write_comparison(draft, shown, options)
        (draft / "requirements.txt").write_text(_requirements(runs), "utf-8")
        (draft / "README.md").write_text(page.render_export_page(shown, entries, draft), "utf-8")
        folder.mkdir(exist_ok=True)
        for path in draft.iterdir():
            path.rename(folder / path.name)


def exported_runs(folder: Path, overrides: Sequence[str]) -> list[RunResult]:
    """The runs of an export. Each gets a config that reads the folder's own files and works on this machine."""
    folder = folder.resolve()
    allow_imports_from(folder / CODE)
    runs = []
    for entry in read_index(folder):
        run = read_result(folder / entry.folder, entry.run_id, with_predictions=False)
        config = with_files(run.config, {key: str(folder / file) for key, file in entry.files.items()})
        config |= {"executor": {"kind": "local"}, "n_jobs": None}
        run = replace(run, config=config, manifest=replace(run.manifest, working_folder=str(folder)))
        runs.append(run if entry.positive is None else _with_positive(run, entry.positive, overrides))
    return runs


def _write_comparison(draft: Path, runs: list[RunResult], options: Options) -> None:
    """It is built from the exported files, as a reviewer's will be."""
    stacks = sum(list(method_kinds(run.scores).values()).count("stack") for run in runs)
    # Runs that cannot be compared can still be repeated, so that is an error only if the user asked for a comparison.
    with nullcontext() if options.given else suppress(StacklabError):
        if stacks > 1 or options.given:
            options.write(options.compare(read_for_comparing(readers_of_export(draft))), draft / "comparison")


def _write_run(
    run: RunResult, experiment: Experiment, draft: Path, number: int, with_data: bool
) -> tuple[ExportedRun, RunResult]:
    """The files are written anew from the result, since the stored ones name the author's folders."""
    files = _copy_inputs(experiment, draft, with_data)
    shown = without_places(run, files) if with_data else without_cells(without_places(run, files))
    own = f"runs/{number}-{re.sub(r'[^A-Za-z0-9_]+', '-', shown.manifest.name)[:_LONGEST_FOLDER_NAME]}".strip("-")
    write_result(shown, draft / own)
    (draft / own / REPORT).write_text(page.render_report(shown), "utf-8")
    write_csv(_sides(run, experiment), draft / own / "train_test.csv")
    is_hidden = run.config["data"].get("positive") is not None and not with_data
    return ExportedRun(run.run_id, own, files, run.task.positive_column if is_hidden else None), shown


def _with_positive(run: RunResult, position: int, overrides: Sequence[str]) -> RunResult:
    """Restore `data.positive`. An export without data stores only that class's position among the classes."""
    config = logged_config(run, overrides)
    with collected_warnings():  # The job repeats these warnings.
        labels = settings_and_data(Request(overrides, logged=config))[1].rows.task.label_texts or []
    if position >= len(labels):
        raise StacklabError("The table has fewer classes than the one that the exported run read.")
    return replace(run, config=run.config | {"data": run.config["data"] | {"positive": labels[position]}})


def _as_it_ran(run: RunResult, store: Store, overrides: Sequence[str]) -> Experiment:
    local = replace(run, config=run.config | {"executor": {"kind": "local"}})
    job, name = rebuild_job(local, store.location, overrides), run.manifest.name
    if not _has_same_splits(run, job.experiment):
        if is_by_this_code(run) or has_file_changed(run, store, job):
            raise StacklabError(
                f"The data or the splits of '{name}' have changed since it ran, so an export would not repeat it. "
                "Add data.path=FILE or splits.path=FILE for the file as it was, or start a new run."
            )
        warn(f"'{name}' was run by a stacklab that read or split its table in another way, so a rerun will differ.")
    if edited := set(changed_entries(run.manifest.code_digests, code_digests(job.experiment.targets))) - {"stacklab"}:
        warn(f"The module {min(edited)} was edited after '{name}' ran. It is exported as it is, so scores may differ.")
    return job.experiment


def _has_same_splits(run: RunResult, experiment: Experiment) -> bool:
    return {split.name: split.fingerprint for split in experiment.splits} == run.manifest.split_fingerprints


def _sides(run: RunResult, experiment: Experiment) -> pd.DataFrame:
    """`split, row, side`. If the splits cannot be drawn again as they were, the run's predictions give its rows."""
    if _has_same_splits(run, experiment):
        rows = {
            each.name: [each.dataset.row_numbers[at] for at in (each.train, each.test)] for each in experiment.splits
        }
    else:
        rows = {
            name: [files.oof["row"].to_numpy(), files.test["row"].to_numpy()] for name, files in run.predictions.items()
        }
    return pd.concat(
        pd.DataFrame({"split": split, "row": np.sort(numbers), "side": side})
        for split, sides in rows.items()
        for side, numbers in zip(("train", "test"), sides, strict=True)
    )


def _copy_code(experiments: list[Experiment], folder: Path, with_data: bool) -> None:
    folder.mkdir()
    if not copy_user_code([target for each in experiments for target in each.targets], folder):
        folder.rmdir()
    elif not with_data:
        inputs = [Path(file).expanduser() for each in experiments for file in input_files(each.config()).values()]
        _remove_data_from_code(folder, inputs)


def _remove_data_from_code(folder: Path, inputs: list[Path]) -> None:
    """Remove data files from the copied packages. Apart from the code, only files that the source names are kept."""
    source = b"".join(file.read_bytes() for file in folder.rglob("*.py"))
    for file in [
        file for file in folder.rglob("*") if file.is_file() and not file.name.endswith(tuple(all_suffixes()))
    ]:
        if file.name.encode() not in source or any(filecmp.cmp(file, read, shallow=False) for read in inputs):
            file.unlink()


def _copy_inputs(experiment: Experiment, folder: Path, with_data: bool) -> dict[str, str]:
    if with_data and (builtin := experiment.settings.data.builtin):
        _copy(builtin_file(builtin), folder)  # This copy is only for the reader.
    files = input_files(experiment.config()).items()
    return {key: _copy(Path(file).expanduser(), folder) for key, file in files if _is_copied(key, with_data)}


def _is_copied(key: str, with_data: bool) -> bool:
    return with_data or key == "splits.path"


def _copy(file: Path, folder: Path) -> str:
    """Copy an input file. Runs that read the same file share a copy. A different file of that name gets a subfolder."""
    copy, number = folder / DATA / file.name, 1
    while copy.exists() and not filecmp.cmp(file, copy, shallow=False):
        copy = folder / DATA / str(number := number + 1) / file.name
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, copy)
    return copy.relative_to(folder).as_posix()


def _requirements(runs: list[RunResult]) -> str:
    """The installed packages, pinned to the versions that the runs recorded if they recorded any."""
    recorded = {name: version for run in runs for name, version in run.manifest.versions.items()}
    versions = with_requirements(metadata.distribution("stacklab")) | recorded
    python, stacklab = versions.pop("python", ""), versions.pop("stacklab")
    # A library that came with no record of its files has a digest for a version, which no installer could find.
    pins = [f"{name}=={version}" for name, version in versions.items() if not re.fullmatch(r"[0-9a-f]{16}", version)]
    return "\n".join([f"# For stacklab {stacklab}, on Python {python}", *sorted(pins, key=str.lower), ""])
