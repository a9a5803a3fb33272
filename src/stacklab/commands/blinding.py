"""Removing private details from an export: the author's paths and, with --no-data, every cell of the table."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from stacklab.commands.inputs import input_files, with_files
from stacklab.commands.logged import override_key
from stacklab.core.names import INTERCEPT
from stacklab.report.numbers import counted
from stacklab.storage.tables import RunResult

_OF_THE_PLACE = re.compile(r"output$|tracking\.uri$|executor\b|hydra[./]")
_FOLDERS = re.compile(r"""(?<![\w.)\]/])(?:~|[A-Za-z]:)?[/\\](?:[^\s/\\'"]+[/\\])+""")
_POSITIVE = re.compile(r"""\s*data\.positive=('[^']*'|"[^"]*"|.*?(?= \S+=|\)?$))""")


def without_places(run: RunResult, files: Mapping[str, str]) -> RunResult:
    """The run without any folder, user or host name. `files` maps each exported input to its path in the export.

    A run with modules of the user's loses its command, since only `rerun` finds those in an export.
    """
    inputs, manifest = input_files(run.config), run.manifest
    paths = {key: files.get(key, Path(file).name) for key, file in inputs.items()}
    config = with_files(run.config, paths) | {"output": None, "executor": {"kind": "local"}}
    config["tracking"] = run.config["tracking"] | {"uri": None}

    def in_settings(text: str) -> str:
        """Replace the paths in a setting so that they still point to a file."""
        for folder, stand_in in ((Path(manifest.working_folder), "."), (Path.home(), "~")):
            if len(folder.parts) > 1:
                text = re.sub(rf"(?<![\w.]){re.escape(str(folder))}(?![\w.-])", stand_in, text)
        return text

    def in_prose(text: str) -> str:
        for key, file in inputs.items():
            text = text.replace(file, Path(paths[key]).name)
        return _FOLDERS.sub("", in_settings(text))

    name = in_prose(_without_keys_of_the_place(manifest.name))
    return replace(
        run,
        config=_each_text(config, in_settings) | {"name": name},
        manifest=replace(
            manifest,
            name=name,
            working_folder="",
            description=in_prose(manifest.description),
            command=""
            if manifest.code_digests.keys() - {"stacklab"}
            else in_settings(_command(manifest.command, paths)),
            warnings=list(map(in_prose, manifest.warnings)),
            metrics={key: replace(each, meaning=in_prose(each.meaning)) for key, each in manifest.metrics.items()},
        ),
        failures=run.failures.assign(message=run.failures["message"].map(in_prose, "ignore")),
        members=run.members.assign(params=run.members["params"].map(in_settings, "ignore")),
        trials=run.trials.assign(params=run.trials["params"].map(in_settings, "ignore")),
    )


def without_cells(run: RunResult) -> RunResult:
    """The run without anything that could quote a cell of the table. Classes are numbered, and the scores stay."""
    manifest, classes = run.manifest, run.manifest.classes or []
    numbered = {label: f"class {n}" for n, label in enumerate(classes, 1) if run.task.usage.has_classes}

    def renamed(text: str) -> str:
        return text.replace(f"'{manifest.positive}'", f"'{numbered.get(str(manifest.positive))}'")

    name, data = manifest.name, run.config["data"]
    if numbered:
        name, data = _POSITIVE.sub("", name), {key: value for key, value in data.items() if key != "positive"}
    left_out = (
        f"The run gave {counted(len(manifest.warnings), 'warning')}, which may quote the data. A rerun shows all."
    )
    levels = run.subgroups.groupby("column")["level"].transform(lambda own: own.factorize()[0])
    # A feature that passes through to the meta-learner is named with its category.
    weights = run.weights[run.weights["member"].isin([*run.members["member"], INTERCEPT])]
    return replace(
        run,
        config=run.config | {"name": name, "data": data},
        manifest=replace(
            manifest,
            name=name,
            command="",
            description="",
            differences=None,
            classes=list(numbered.values()) or manifest.classes,
            positive=numbered.get(str(manifest.positive)),
            warnings=[left_out] * bool(manifest.warnings),
            metrics={key: replace(each, meaning=renamed(each.meaning)) for key, each in manifest.metrics.items()},
        ),
        predictions={},
        subgroups=run.subgroups.assign(level=[f"value {n + 1}" for n in levels]),
        weights=weights.replace({"class": numbered}) if numbered else weights,
        failures=run.failures.assign(message="The message is left out, since it may quote the data."),
    )


def _command(command: str, paths: Mapping[str, str]) -> str:
    """The command with the export's paths. It is empty if it needs config files, which an export does not have."""
    words = shlex.split(command)
    if any(word.startswith("--config") for word in words):
        return ""
    keys = [(override_key(word), word) for word in words if not word.startswith("--tracking-uri=")]
    return shlex.join(
        f"{key}={paths[key]}" if key in paths else word for key, word in keys if not _OF_THE_PLACE.match(key)
    )


def _without_keys_of_the_place(name: str) -> str:
    """Remove the overrides that name a place. The name of a rerun lists all its overrides."""
    return re.sub(r" \+*(output|tracking\.uri|executor\.address)=[^\s)]*", "", name)


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
