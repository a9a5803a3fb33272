"""Composing one job's config. Commands, `run()`, plans and reruns all come through here."""

import copy
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from stacklab.config.hydra_files import Config, UserFiles
from stacklab.config.hydra_keys import hydra_facts, with_facts
from stacklab.config.overrides import GROUPS, Override, escape
from stacklab.config.shapes import changed_keys, changes_for
from stacklab.core.errors import StacklabError, suggestion, unknown_name
from stacklab.core.paths import CONF
from stacklab.core.task_folders import task_class
from stacklab.data.dataset import Dataset
from stacklab.data.target import given_task
from stacklab.experiment.settings import Settings
from stacklab.learners.catalog import (
    CATALOGS,
    Catalog,
    block_at,
    change_definition,
    config_files,
    merged,
    nested,
    read_definitions,
    read_yaml,
)

Load = Callable[[Settings], Dataset]

_CHOOSERS = {"learner": "learners", "meta_learner": "meta", "scorer": "metric"}


def compose(
    overrides: list[Override],
    files: UserFiles | None = None,
    logged: Config | None = None,
    load: Load | None = None,
    number: int = 0,
) -> Settings:
    """Compose the settings of one job.

    The files come first, or a run's `logged` config in their place. The overrides come next, and then the options that
    they imply. `load` reads the table for an experiment that has `by_shape` rules. Overrides win over those rules too.
    `number` is the job's position in its sweep.
    """
    files = files or UserFiles()
    config, choices = unchecked(overrides, files, logged)
    rules = config.pop("by_shape")
    plain = resolved(config, overrides, number)
    settings = _with_learners_for_the_task(Settings.parse(plain), overrides)
    if not (changes := changes_for(rules, load(settings) if load and rules else None)):
        return settings
    config = _with_values(_reshaped(_from_files(choices, files, logged), changes, choices, files), overrides, files)
    del config["by_shape"]
    shaped = resolved(config, overrides, number)
    return Settings.parse(shaped | {"set_by_shape": changed_keys(plain, shaped)})


def unchecked(
    overrides: list[Override], files: UserFiles, logged: Config | None = None
) -> tuple[Config, dict[str, str]]:
    """The config before interpolation, validation and `by_shape`, and the options that were chosen or implied."""
    choices = files.choices(overrides)
    config = _with_values(_from_files(choices, files, logged), overrides, files)
    if implied := _implied_choices(config, choices, logged):
        config = _with_values(_from_files(choices := choices | implied, files, logged), overrides, files)
    return config, choices


def _with_learners_for_the_task(settings: Settings, overrides: list[Override]) -> Settings:
    """Use the task's own default learners if it has some and the user chose none."""
    own = task_class(name).usage.learners if (name := given_task(settings.data)) else ()
    is_typed = any(each.key == "learners" for each in overrides)
    if not own or is_typed or settings.learners != read_yaml(CONF / "config.yaml")["learners"]:
        return settings
    return settings.model_copy(update={"learners": list(own)})


def _reshaped(config: Config, changes: list[Config], choices: dict[str, str], files: UserFiles) -> Config:
    """Apply the changes of `by_shape`.

    They do not replace an option that the command chose. Nor do they replace the keys of a file that builds on the file
    with the rules.
    """
    experiment = config_files("experiment", files.folder).get(config["experiment"])
    owners = [read_yaml(experiment) if experiment else {}, {} if "experiment" in choices else files.own_keys()]
    own = functools.reduce(merged, [keys for keys in owners if "by_shape" not in keys], Config())
    kept = {key: own[key] for change in changes for key in change if key in own}
    for key, value in (pair for change in (*changes, kept) for pair in change.items() if pair[0] not in choices):
        if key in CATALOGS:
            _change_definitions(config[key], key, value)
        else:
            config[key] = merged(config.get(key), value)
    return config


def _implied_choices(config: Config, choices: dict[str, str], logged: Config | None) -> dict[str, str]:
    """The group options that follow from other keys, where the command chose none."""
    data, splits, executor = config["data"], config["splits"], config["executor"]
    implied = {}
    if data.get("path") is not None and ("builtin" in data or "simulation" in data):
        implied["data"] = "file"
    # If a logged run split a simulation at random, the user chose that.
    elif data.get("simulation") and splits.get("kind") == "random" and (logged is None or "data" in choices):
        implied["splits"] = "fresh"
    if data.get("time") is not None:
        implied |= {group: "time" for group in ("splits", "folds") if config[group].get("kind") in ("random", "kfold")}
    if data.get("test") is not None:
        implied["splits"] = "external"
    elif splits.get("kind") == "external":
        implied.setdefault("splits", "random")
    if splits.get("path") is not None and data.get("test") is None and splits.get("kind") != "file":
        implied["splits"] = "file"
    if executor.get("address") is not None and executor.get("kind") != "dask":
        implied["executor"] = "dask"
    return {group: option for group, option in implied.items() if group not in choices}


def _from_files(choices: dict[str, str], files: UserFiles, logged: Config | None) -> Config:
    if logged is not None and "experiment" in choices:
        raise StacklabError("A logged config cannot take another experiment. Start a new run with it instead.")
    config = files.composed(choices)
    _check_groups(config)
    _give_way_to_choices(config, choices, files.folder)
    definitions = {group: read_definitions(group, files.folder) for group in CATALOGS}
    if logged is None:
        for group, catalog in definitions.items():
            _change_definitions(catalog, group, config.get(group) or {})
        return config | definitions
    kept = escape(copy.deepcopy(logged))
    definitions = {group: catalog | kept.get(group, {}) for group, catalog in definitions.items()}
    return config | kept | definitions | {group: config[group] for group in choices if group in GROUPS}


def _check_groups(config: Config) -> None:
    for group in GROUPS[1:]:
        if not isinstance(config[group], dict):
            raise StacklabError(
                f"An experiment cannot say `{group}: {config[group]}`. "
                f"Write `- override /{group}: {config[group]}` under `defaults:`."
            )


def _give_way_to_choices(config: Config, choices: dict[str, str], user_folder: Path | None) -> None:
    """Remove an experiment's keys that contradict the options that the command chose. Hydra would let them win."""
    if "tuning" in choices and config["tuning"].get("kind") != "shared":
        config["tuning"].pop("keep", None)
    if choices.get("data", "file") != "file":
        chosen = read_yaml(config_files("data", user_folder)[choices["data"]])
        own = chosen.get("data", chosen)  # With `@package _global_`, a dataset's file can set its splits too.
        if "defaults" not in chosen and config["data"].get("path") != own.get("path"):
            config["data"] = own


def _with_values(config: Config, overrides: list[Override], files: UserFiles) -> Config:
    """Apply the overrides that set values.

    A new key needs no leading `+`. Validation catches a mistyped key, with a better message than Hydra's.
    """
    for override in (override for override in overrides if not files.is_group(override.key)):
        group, *path = override.key.split(".")
        _check_definition_exists(config, override)
        if override.deletes:
            _delete(config, override.key)
        elif group in CATALOGS:
            _change_definitions(config[group], group, nested(path, copy.deepcopy(override.value)))
        else:
            config[group] = merged(config.get(group), nested(path, copy.deepcopy(override.value)))
    return config


def _change_definitions(catalog: Catalog, group: str, changes: object) -> None:
    if not isinstance(changes, dict):
        raise StacklabError(f"{group} holds the definitions. To choose among them, use {_CHOOSERS[group]}={changes}.")
    for name, change in changes.items():
        change_definition(catalog, name, change)


def _delete(config: Config, key: str) -> None:
    *parents, last = key.split(".")
    block = block_at(config, *parents)
    if last not in block or not parents:
        others = [".".join([*parents, name]) for name in block] if parents else []
        raise StacklabError(f"There is no key '{key}' that can be deleted. {suggestion(key, others)}".strip())
    del block[last]


def _check_definition_exists(config: Config, override: Override) -> None:
    group, name, *keys = [*override.key.split("."), ""]
    defines = keys[:1] in ([], [""], ["base"], ["method"], ["file"]) or "_target_" in override.text
    if group in CATALOGS and name not in config[group] and not defines:
        raise unknown_name(CATALOGS[group], name, config[group])


def resolved(config: Config, overrides: list[Override], number: int) -> Any:
    """The config without Hydra's own keys, and with every `${...}` filled in."""
    facts = hydra_facts(config["hydra"], overrides, number)
    config = {key: value for key, value in config.items() if key != "hydra"}
    for group in GROUPS[1:]:
        if key := next((key for key, value in config[group].items() if value == "???"), None):
            raise StacklabError(f"{group}.{key} needs a value: add {group}.{key}=... to the command.")
    if "${" not in repr(config):  # OmegaConf is slow on a config of this size.
        return config
    try:
        return OmegaConf.to_container(OmegaConf.create(with_facts(config, facts)), resolve=True, throw_on_missing=True)
    except (OmegaConfBaseException, MissingMandatoryValue) as error:
        raise StacklabError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
