"""Composing one job's config. Commands, `run()`, plans and reruns all come through here."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException
from yaml import YAMLError

from stacklab.config.overrides import GROUPS, Override, escape
from stacklab.errors import StacklabError, unknown_name, warn
from stacklab.experiment.settings import Settings
from stacklab.learners.catalog import config_files, look_up, merged, read_catalog, read_yaml
from stacklab.paths import CONF

Config = dict[str, Any]

_PRIMARY = "stacklab_primary"
_CATALOGS = {"learner": "learner", "meta_learner": "meta-learner"}


def compose(overrides: list[Override], user_folder: Path | None = None, logged: Config | None = None) -> Settings:
    """Files first, or else a run's `logged` config; then the overrides; then the defaults that the data settles."""
    choices = _choices(overrides, user_folder)
    config = _with_values(_from_files(choices, user_folder, logged), overrides)
    if implied := _implied_choices(config, choices, overrides):
        config = _with_values(_from_files(choices | implied, user_folder, logged), overrides)
    settings = Settings.parse(_resolved(config))
    _check_effect(settings, overrides)
    return settings


def _choices(overrides: list[Override], user_folder: Path | None) -> dict[str, str]:
    choices = {}
    for override in (override for override in overrides if override.key in GROUPS):
        if override.key == "experiment" and override.value is None:
            continue
        options = config_files(override.key, user_folder)
        if str(override.value) not in options:
            if override.key == "data" and Path(str(override.value)).suffix:
                raise StacklabError(f"To read a file, write data=file data.path={override.value} data.target=COLUMN.")
            raise unknown_name(f"{override.key} option", override.value, options)
        choices[override.key] = str(override.value)
    return choices


def _implied_choices(config: Config, choices: dict[str, str], overrides: list[Override]) -> dict[str, str]:
    """The group options that follow from other keys, where the command chose none."""
    data, typed = config["data"], {override.key for override in overrides if override.value is not None}
    kinds = {group: config[group].get("kind") for group in ("splits", "folds") if isinstance(config[group], dict)}
    implied = {}
    if "data.path" in typed and ("builtin" in data or "simulation" in data):
        implied["data"] = "file"
    if isinstance(data, dict) and data.get("simulation") and kinds.get("splits") == "random":
        implied["splits"] = "fresh"
    if isinstance(data, dict) and data.get("time") is not None:
        implied |= {group: "time" for group, kind in kinds.items() if kind in ("random", "kfold")}
    if "splits.path" in typed:
        implied["splits"] = "file"
    if "executor.address" in typed:
        implied["executor"] = "dask"
    return {group: option for group, option in implied.items() if group not in choices}


def _from_files(choices: dict[str, str], user_folder: Path | None, logged: Config | None) -> Config:
    config = _composed_by_hydra(choices, user_folder) | {"experiment": choices.get("experiment")}
    catalogs = {group: read_catalog(group, user_folder) for group in _CATALOGS}
    if logged is None:
        return merged(catalogs, config)
    if "experiment" in choices:
        raise StacklabError("A logged config cannot take another experiment. Start a new run with it instead.")
    kept = escape(copy.deepcopy(logged))
    definitions = {group: catalog | kept[group] for group, catalog in catalogs.items()}
    return config | kept | definitions | {group: config[group] for group in choices}


def _composed_by_hydra(choices: dict[str, str], user_folder: Path | None) -> Config:
    primary = read_yaml(CONF / "config.yaml") | {"hydra": {"searchpath": [f"file://{escape(str(CONF))}"]}}
    ConfigStore.instance().store(name=_PRIMARY, node=primary)
    # An experiment's keys are the run's own, whether or not its file says `@package _global_`.
    overrides = [f"{group}{'@_global_' * (group == 'experiment')}='{option}'" for group, option in choices.items()]
    try:
        with _own_hydra(), hydra.initialize_config_dir(str(user_folder or CONF), version_base="1.3"):
            config: Any = OmegaConf.to_container(hydra.compose(_PRIMARY, overrides))
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
        cause = str(error.__cause__ or error).strip().split("\n\n")[0]
        raise StacklabError(f"The config files do not compose: {cause}") from None
    return config


@contextmanager
def _own_hydra() -> Iterator[None]:
    """`run()` may be called from the user's own Hydra app, whose state has to survive it."""
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        yield
    finally:
        GlobalHydra.instance().hydra = theirs


def _with_values(config: Config, overrides: list[Override]) -> Config:
    """No key needs Hydra's leading `+`: the settings' own validation catches a mistyped one, and says more."""
    for override in (override for override in overrides if override.key not in GROUPS):
        *parents, last = override.key.split(".")
        _check_definition_exists(config, override)
        block = config
        for parent in parents:
            if not isinstance(block.get(parent), dict):
                block[parent] = {}
            block = block[parent]
        if override.deletes and last not in block:
            raise unknown_name("key", override.key, [".".join([*parents, key]) for key in block])
        if override.deletes:
            del block[last]
        else:
            block[last] = merged(block.get(last), copy.deepcopy(override.value))
    return config


def _check_definition_exists(config: Config, override: Override) -> None:
    group, name, *keys = [*override.key.split("."), ""]
    defines = keys[:1] in ([], [""], ["base"], ["method"]) or "_target_" in override.text
    if group in _CATALOGS and name not in config[group] and not defines:
        raise unknown_name(_CATALOGS[group], name, config[group])


def _resolved(config: Config) -> Any:
    for group, key in (
        (group, key) for group in GROUPS[1:] if isinstance(config[group], dict) for key in config[group]
    ):
        if config[group][key] == "???":
            raise StacklabError(f"{group}.{key} needs a value: add {group}.{key}=... to the command.")
    if "${" not in repr(config):  # OmegaConf is slow on a config of this size.
        return config
    try:
        return OmegaConf.to_container(OmegaConf.create(config), resolve=True, throw_on_missing=True)
    except (OmegaConfBaseException, MissingMandatoryValue) as error:
        raise StacklabError(f"{error.full_key}: {str(error).splitlines()[0]}") from None


def _check_effect(settings: Settings, overrides: list[Override]) -> None:
    """A key that does nothing is more likely a slip than a wish."""
    for override in overrides:
        group, key, *rest = [*override.key.split("."), ""]
        choice = settings.choices.get(group)
        if choice is not None and key and key not in choice.used and override.text != "tuning.keep=all":
            warn(f"{override.key} has no effect with {group}={choice.kind}.")
        if group == "learner" and key and not _uses_learner(settings, key):
            warn(f"{override.key} has no effect, because '{key}' is not in learners.")
        if group == "learner" and rest[:1] == ["space"] and settings.tuning.kind == "none":
            warn(f"{override.key} has no effect with tuning=none.")


def _uses_learner(settings: Settings, name: str) -> bool:
    marked = settings.learner | {name: {"marked": True}}
    used = [learner for layer in (settings.learners, *settings.layers) for learner in layer]
    return any("marked" in look_up(learner, marked, "learner") for learner in used)
