"""The keys under `hydra`: which are supported, what to use in place of the others, and `${hydra:...}`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from hydra.core.utils import setup_globals
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stacklab.config.hydra_files import SHIPPED_ONLY, SWEEPER_ADVICE, Config, UserFiles
from stacklab.config.overrides import Override, escape, expand
from stacklab.core.errors import StacklabError, warn

_HONOURED = re.compile(r"hydra[./](mode|launcher|sweeper\.params)\b")
_OUTPUT_ADVICE = "Every run's files go to the MLflow store, and output=DIR gets a copy."
_ADVICE = {
    "sweeper": SWEEPER_ADVICE,
    "job.chdir": f"A run stays in the folder where it was started. {_OUTPUT_ADVICE}",
    "job.name": "Use name=.",
    "job.env": "Set the variables in the shell, or for Slurm in hydra.launcher.setup.",
    "searchpath": "Use --config-dir.",
    **dict.fromkeys(("run", "sweep", "output"), _OUTPUT_ADVICE),
    **dict.fromkeys(
        ("verbose", "job_logging", "hydra_logging"), "Messages go to standard error, which you can redirect."
    ),
}
_OTHER_ADVICE = "Of Hydra's keys, stacklab takes hydra.mode, hydra.sweeper.params and the launcher."
_SET_BY_HYDRA = ("hydra.runtime", "hydra.overrides", "hydra.job.override_dirname")
_REFERENCE = re.compile(r"(?<!\\)\$\{hydra:([^}]*)\}")


@dataclass(frozen=True)
class Sweep:
    """A command's jobs."""

    jobs: list[list[Override]]
    is_multirun: bool
    launcher: Config | None = None
    """The settings of the plugin that starts the jobs. Without one, they run in this process, one after another."""


def sweep_of(arguments: Sequence[str], multirun: bool, files: UserFiles) -> Sweep:
    """The typed values, crossed with `hydra.sweeper.params` for the keys that were not typed."""
    ours, hydras = split_arguments(arguments)
    if files.folder is None and not hydras:  # No shipped file has such keys.
        return Sweep(expand(ours, sweep=multirun, user_folder=None), multirun)

    @cache
    def keys_for(choices: tuple[tuple[str, str], ...]) -> Config:
        found = files.composed(dict(choices), hydras)["hydra"]
        _warn_of_others(found)
        return found

    options = expand([text for text in ours if _chooses(text, files)], sweep=True, user_folder=files.folder)
    every = [keys_for(tuple(files.choices(overrides).items())) for overrides in options]
    multirun = multirun or any(str(keys["mode"]).endswith("MULTIRUN") for keys in every)
    basic = _usual_keys()["hydra.launcher._target_"]
    launchers = [keys["launcher"] for keys in every if keys["launcher"]["_target_"] != basic]
    has_params = any(keys["sweeper"].get("params") for keys in every)
    if not multirun and "hydra.mode=RUN" not in hydras and (launchers or has_params):
        warn(f"hydra{'/launcher' if launchers else '.sweeper.params'} has no effect without -m or hydra.mode=MULTIRUN.")
    if any(launcher != launchers[0] for launcher in launchers):
        raise StacklabError("The jobs of this sweep have different launchers. Run each experiment by itself.")
    jobs = []
    for typed in expand(ours, sweep=multirun, user_folder=files.folder):
        params = keys_for(tuple(files.choices(typed).items()))["sweeper"].get("params") or {} if multirun else {}
        given = {override.key for override in typed}
        swept = [f"{key}={values}" for key, values in params.items() if key.lstrip("+") not in given]
        jobs += [more + typed for more in expand(swept, sweep=True, user_folder=files.folder)]
    return Sweep(jobs, multirun, launchers[0] if launchers and multirun else None)


def split_arguments(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The overrides of the run, and those of Hydra's own keys."""
    hydras = [text for text in arguments if re.match(r"[+~]*hydra[./]", text)]
    for text in hydras:
        if not (_HONOURED.match(key := text.lstrip("+~").partition("=")[0]) or _is_so_anyway(text)):
            raise StacklabError(_not_honoured(key))
    # `++` sets a key whether or not it is there, as every other override does.
    forced = [f"++{text.lstrip('+')}" if text.lstrip("+").startswith("hydra.sweeper.") else text for text in hydras]
    return [text for text in arguments if text not in hydras], forced


def hydra_facts(hydra: Config, overrides: list[Override], number: int) -> dict[str, Any]:
    """What `${hydra:KEY}` gives in a job."""
    chosen = hydra["runtime"]["choices"]
    return {
        "runtime.cwd": str(Path.cwd()),
        **{f"runtime.choices.{group}": option for group, option in chosen.items() if not group.startswith("hydra/")},
        "job.name": "stacklab",
        **dict.fromkeys(("job.num", "job.id"), number),
        "job.override_dirname": ",".join(sorted(each.text for each in overrides if "${hydra:" not in each.text)),
    }


def with_facts(value: Any, facts: dict[str, Any]) -> Any:
    """Fill in every `${hydra:...}` in the value."""
    if isinstance(value, dict):
        return {key: with_facts(item, facts) for key, item in value.items()}
    if isinstance(value, list):
        return [with_facts(item, facts) for item in value]
    if not isinstance(value, str) or "${hydra:" not in value:
        return value
    if unknown := [key for key in _REFERENCE.findall(value) if key not in facts]:
        advice = _OUTPUT_ADVICE if "dir" in unknown[0] else f"These have one: {', '.join(facts)}."
        raise StacklabError(f"${{hydra:{unknown[0]}}} has no meaning here. {advice}")
    if (whole := _REFERENCE.fullmatch(value)) and isinstance(facts[whole[1]], int):
        return facts[whole[1]]
    return _REFERENCE.sub(lambda match: escape(str(facts[match[1]])), value)


def resolved_hydra_keys(hydra: Config, config: Config) -> Config:
    """Fill in every `${...}` in Hydra's keys, as for the first job. They may refer to keys of the resolved `config`."""
    setup_globals()  # For ${now:...}.
    hydra = hydra | {"job": hydra["job"] | {"name": "stacklab", "num": 0, "id": 0}}
    hydra["runtime"] = hydra["runtime"] | {"output_dir": "."}  # A run stays where it was started.
    root = OmegaConf.create(escape(config) | {"hydra": with_facts(hydra, hydra_facts(hydra, [], 0))})
    try:
        filled: Any = OmegaConf.to_container(root["hydra"], resolve=True)
    except OmegaConfBaseException as error:
        raise StacklabError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
    return filled


def _chooses(argument: str, files: UserFiles) -> bool:
    key = argument.lstrip("+").partition("=")[0]
    return files.is_group(key) or files.is_group(key.partition("/")[0])


def _is_so_anyway(setting: str) -> bool:
    return setting.lstrip("+").lower() in ("hydra.job.chdir=false", "hydra/sweeper=basic")


def _warn_of_others(found: Config) -> None:
    usual, reported = _usual_keys(), set()
    for key, value in _leaves(found, "hydra"):
        is_fine = _HONOURED.match(key) or key.startswith(_SET_BY_HYDRA) or _is_so_anyway(f"{key}={value}")
        if not is_fine and value != usual.get(key) and (advice := _advice(key)) not in reported:
            reported.add(advice)
            warn(_not_honoured(key))


@cache
def _usual_keys() -> dict[str, Any]:
    return dict(_leaves(SHIPPED_ONLY.composed({})["hydra"], "hydra"))


def _leaves(block: Config, path: str) -> Iterator[tuple[str, Any]]:
    for name, value in block.items():
        yield from _leaves(value, f"{path}.{name}") if isinstance(value, dict) else [(f"{path}.{name}", value)]


def _not_honoured(key: str) -> str:
    return f"{key} has no effect in stacklab. {_advice(key)}"


def _advice(key: str) -> str:
    return next((text for start, text in _ADVICE.items() if key[len("hydra.") :].startswith(start)), _OTHER_ADVICE)
