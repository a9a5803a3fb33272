"""What `--cfg` prints."""

from collections.abc import Sequence
from typing import Any

from omegaconf import OmegaConf

from stacklab.config.compose import resolved, unchecked
from stacklab.config.hydra_files import Config, UserFiles
from stacklab.config.hydra_keys import resolved_hydra_keys, split_arguments
from stacklab.config.overrides import Override, expand
from stacklab.core.errors import StacklabError, unknown_name
from stacklab.experiment.settings import Settings
from stacklab.learners.catalog import CATALOGS, block_at

_NAMING_KEYS = ("learners", "portfolio", "layers", "meta", "metric", "extra_metrics", "by_shape")


def config_text(arguments: Sequence[str], files: UserFiles, part: str, package: str | None, resolve: bool) -> str:
    """The config as YAML. `part` is `job`, `hydra` or `all`, and `package` is a dotted key within it."""
    ours, hydras = split_arguments(arguments)
    config, choices = _job_config(one_job(ours, files), files, resolve)
    if part != "job":
        own: Any = OmegaConf.create(files.composed(choices, hydras)["hydra"])
        own = OmegaConf.to_container(own, enum_to_str=True)
        config = {"hydra": resolved_hydra_keys(own, config) if resolve else own} | (config if part == "all" else {})
    if package in (None, "_global_"):
        return OmegaConf.to_yaml(_with_used_definitions(config))
    *parents, last = str(package).split(".")
    if last not in (block := block_at(config, *parents)):
        raise unknown_name("key for --package", package, [".".join([*parents, name]) for name in block or config])
    if isinstance(block[last], dict | list):
        return f"# @package {package}\n{OmegaConf.to_yaml(block[last])}"
    return f"{block[last]}\n"


def one_job(arguments: Sequence[str], files: UserFiles) -> list[Override]:
    try:
        return expand(arguments, sweep=False, user_folder=files.folder)[0]
    except StacklabError:
        expand(arguments, sweep=True, user_folder=files.folder)
        raise StacklabError("--cfg and --info show one job. Give each key one value, or see `stacklab plan`.") from None


def _job_config(overrides: list[Override], files: UserFiles, resolve: bool) -> tuple[Config, dict[str, str]]:
    config, choices = unchecked(overrides, files)
    if resolve or "'???'" not in repr([value for key, value in config.items() if key != "hydra"]):
        filled = resolved(config, overrides, 0)
        # A list of targets is checked with the table, when it becomes jobs.
        checked = filled | {"data": filled["data"] | {"target": None}}
        Settings.parse({key: value for key, value in checked.items() if key != "by_shape"})
        config = filled if resolve else config
    return {key: value for key, value in config.items() if key != "hydra"}, choices


def _with_used_definitions(config: Config) -> Config:
    """Leave out the definitions that the run does not use. The whole catalog would hide the run's own keys."""
    names = _texts([config.get(key) for key in _NAMING_KEYS])
    for group in (group for group in CATALOGS if group in config):
        used = [name for name in config[group] if name in names]
        for name in used:
            if (base := block_at(config[group], name).get("base")) in config[group] and base not in used:
                used.append(base)
        config = config | {group: {name: config[group][name] for name in used}}
    return config


def _texts(value: Any) -> list[Any]:
    if isinstance(value, dict | list):
        return [text for item in (value.values() if isinstance(value, dict) else value) for text in _texts(item)]
    return [value]
