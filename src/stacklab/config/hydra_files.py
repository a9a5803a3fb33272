"""Hydra's part of composing: the shipped files and the user's, with one option of each group."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from stacklab.config.overrides import GROUPS, Override, escape
from stacklab.core.errors import StacklabError, unknown_name, warn
from stacklab.core.paths import CONF, config_folder
from stacklab.experiment.settings import Settings
from stacklab.learners.catalog import config_files, read_yaml

Config = dict[str, Any]

_PRIMARY = "stacklab_primary"
# An experiment's keys are the run's own, whether or not its file says `@package _global_`.
_EXPERIMENT = "experiment@_global_"
SWEEPER_ADVICE = (
    "Optuna tunes each learner inside its training folds already: set learner.NAME.space, tuning.trials and "
    "tuning.sampler. A sweeper would choose whole jobs by their test scores. For a grid, use hydra.sweeper.params."
)
_ADVICE_IF_MISSING = {
    "hydra/sweeper": SWEEPER_ADVICE,
    "hydra/launcher": "Install the launcher with stacklab[joblib] or stacklab[submitit].",
}


@dataclass(frozen=True)
class UserFiles:
    """The user's folder of config files, and the name of their primary config in it."""

    folder: Path | None = None
    primary: str | None = None
    _composed: dict[str, Config] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def find(cls, config_dir: str | None, config_path: str | None, config_name: str | None) -> "UserFiles":
        """As in Hydra, `config.yaml` is the primary config in a `--config-path`, and not in a `--config-dir`."""
        if config_dir and config_path and config_folder(config_dir) != config_folder(config_path):
            raise StacklabError("--config-dir and --config-path name two folders. Keep your files in one.")
        folder, name = config_folder(config_path or config_dir), (config_name or "config").removesuffix(".yaml")
        is_there = folder not in (None, CONF) and Path(str(folder), f"{name}.yaml").is_file()
        if is_there and (config_name or config_path):
            return cls(folder, name)
        if is_there:
            warn(f"{Path(str(config_dir), 'config.yaml')} is not read. Add --config-name config to start from it.")
        if name == "config":
            return cls(folder)
        if folder is None:
            raise StacklabError(f"--config-name {config_name} needs --config-dir, for the folder that holds it.")
        raise unknown_name(f"config in {folder}", name, [file.stem for file in folder.glob("*.yaml")])

    def is_group(self, key: str) -> bool:
        """Whether the key is a config group: a shipped one, or a folder of options that the user has added."""
        if key in GROUPS or self.folder is None or key in Settings.model_fields or "." in key:
            return key in GROUPS
        return bool(config_files(key, self.folder))

    def choices(self, overrides: list[Override]) -> dict[str, str]:
        """The option that the command gives each group."""
        choices: dict[str, str] = {}
        for override in (override for override in overrides if self.is_group(override.key)):
            if override.value is None and override.key not in GROUPS[1:]:
                choices |= {override.key: "null"} if self.primary else {}
                continue
            options = config_files(override.key, self.folder)
            if str(override.value) not in options:
                if override.key == "data" and Path(str(override.value)).suffix:
                    advice = f"write data=file data.path={override.value} data.target=COLUMN"
                    raise StacklabError(f"To read a file, {advice}.")
                raise unknown_name(f"{override.key} option", override.value, options)
            choices[override.key] = str(override.value)
        return choices

    def composed(self, choices: dict[str, str], hydra_overrides: Sequence[str] = ()) -> Config:
        """The config as Hydra composes it. That is slow, so the jobs of a sweep share the work."""
        key = repr((choices, list(hydra_overrides)))
        if key not in self._composed:
            self._composed[key] = composed_by_hydra(choices, self, hydra_overrides)
        return copy.deepcopy(self._composed[key])

    def own_keys(self) -> Config:
        """The keys that the primary config sets itself."""
        return read_yaml(self.folder / f"{self.primary}.yaml") if self.folder and self.primary else {}


SHIPPED_ONLY = UserFiles()


def composed_by_hydra(choices: dict[str, str], files: UserFiles, hydra_overrides: Sequence[str] = ()) -> Config:
    """Compose the files. Hydra's own keys are under `hydra`, and nothing is resolved."""
    with hydra_on(files):
        name = _store_primary(choices, files)
        overrides = [*_as_overrides(choices), *hydra_overrides]
        config: Any = OmegaConf.to_container(hydra.compose(name, overrides, return_hydra_config=True))
    chosen = config["hydra"]["runtime"]["choices"]
    chosen["experiment"] = chosen.pop(_EXPERIMENT)
    return config | {"experiment": chosen["experiment"]}


def print_info(topic: str, choices: dict[str, str], files: UserFiles, hydra_overrides: Sequence[str]) -> None:
    """What Hydra's `--info` prints."""
    with hydra_on(files) as own:
        own.show_info(topic, _store_primary(choices, files), [*_as_overrides(choices), *hydra_overrides])


@contextmanager
def hydra_on(files: UserFiles) -> Iterator[Any]:
    """Start a separate Hydra for this block.

    `run()` may be called from the user's own Hydra app, so that app's state is put back afterwards.
    """
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with hydra.initialize_config_dir(str(files.folder or CONF), job_name="stacklab", version_base="1.3"):
            yield GlobalHydra.instance().hydra
    except StacklabError:
        raise
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
        cause = str(error.__cause__ or error).strip().split("\n\n")[0]
        advice = [text for group, text in _ADVICE_IF_MISSING.items() if f"not find '{group}/" in cause]
        raise StacklabError(". ".join([f"The config files do not compose: {cause}", *advice])) from None
    finally:
        GlobalHydra.instance().hydra = theirs


def _as_overrides(choices: dict[str, str]) -> list[str]:
    return [
        f"{_EXPERIMENT if group == 'experiment' else group}='{option}'"
        for group, option in choices.items()
        if option != "null"
    ]


def _store_primary(choices: dict[str, str], files: UserFiles) -> str:
    """Store a primary config and return its name.

    It lists the shipped defaults, then the user's primary config, and then any experiment.
    """
    shipped = read_yaml(CONF / "config.yaml")
    options = {group: option for entry in shipped.pop("defaults")[1:-1] for group, option in entry.items()}
    entries, changes = list[Any](), list[Any]()
    for entry in _entries(files.folder, [files.primary]) if files.folder and files.primary else ():
        key = next(iter(entry)) if isinstance(entry, dict) else ""
        if (group := key.removeprefix("override ").lstrip("/").replace(_EXPERIMENT, "experiment")) in options:
            options[group] = entry[key]
        elif group == "experiment":
            entries = [other for other in entries if not _names(other, _EXPERIMENT)] + [{_EXPERIMENT: entry[key]}]
        else:
            (changes if key.startswith("override ") else entries).append(entry)
    for group in [*(group for group in choices if group not in GROUPS), _EXPERIMENT]:
        entries += [] if any(_names(entry, group) for entry in entries) else [{group: None}]
    for group in (group for group, option in choices.items() if option == "null"):
        key = _EXPERIMENT if group == "experiment" else group
        entries = [{key: None} if _names(entry, key) else entry for entry in entries]
    groups = [{group: option} for group, option in options.items()]
    defaults = ["_self_", _stored("defaults", shipped), *groups, *entries, *changes]
    ConfigStore.instance().store(
        _PRIMARY, {"defaults": defaults, "hydra": {"searchpath": [f"file://{escape(str(CONF))}"]}}
    )
    return _PRIMARY


def _entries(folder: Path, names: list[str]) -> Iterator[Any]:
    """Expand the defaults list of the last config in `names`, with its own keys and the configs that it includes."""
    own = read_yaml(folder / f"{names[-1]}.yaml")
    if not isinstance(defaults := own.pop("defaults", None) or [], list):
        raise StacklabError(f"{names[-1]}.yaml: `defaults` must be a list.")
    for entry in defaults if "_self_" in defaults else [*defaults, "_self_"]:
        name = entry.lstrip("/") if isinstance(entry, str) else "/"
        if name == "_self_":
            yield _stored(names[-1].replace("/", "_") + "_keys", own)
        elif "/" not in name and name not in names and (folder / f"{name}.yaml").is_file():
            yield from _entries(folder, [*names, name])
        elif name != "config":  # That is the shipped one, which lies below every other.
            yield entry


def _stored(name: str, keys: Config) -> str:
    ConfigStore.instance().store(f"stacklab_{name}", keys)
    return f"stacklab_{name}"


def _names(entry: Any, group: str) -> bool:
    return isinstance(entry, dict) and group in entry
