"""The YAML definitions of learners and meta-learners, by name."""

import copy
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stacklab.core.errors import StacklabError, unknown_name, warn
from stacklab.core.paths import CONF

Catalog = dict[str, dict[str, Any]]


def read_catalog(group: str, user_folder: Path | None = None) -> Catalog:
    catalog = {}
    for name, file in config_files(group, user_folder).items():
        try:
            catalog[name] = read_yaml(file)
        except StacklabError as error:
            if "/" not in name:
                raise
            warn(f"The {group} '{name}' is left out: {error}")  # A subfolder may hold files for another purpose.
    return catalog


def config_files(group: str, user_folder: Path | None = None) -> dict[str, Path]:
    """The files of a config group, named as `paper/main` in a subfolder. A user's file replaces a shipped one."""
    folders = [CONF] if user_folder is None else [CONF, user_folder]
    return {
        name: file
        for folder in folders
        for file in sorted((folder / group).rglob("*.yaml"))
        if "/." not in (name := file.relative_to(folder / group).with_suffix("").as_posix())
        and not (name.startswith(".") and "/" in name)
    }


def read_yaml(file: Path) -> dict[str, Any]:
    try:
        content = _parsed(file.read_text("utf-8"))
    except (yaml.YAMLError, OmegaConfBaseException, UnicodeDecodeError, AssertionError) as error:
        raise StacklabError(f"{file} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise StacklabError(f"{file} must hold keys and values.")
    return copy.deepcopy(content)


def look_up(name: str, catalog: Mapping[str, Any], what: str, _below: tuple[str, ...] = ()) -> dict[str, Any]:
    """A definition, laid over the one that it names as its `base`."""
    if name not in catalog:
        raise unknown_name(what, name, catalog)
    if name in _below:
        raise StacklabError(f"The {what} '{name}' is its own base.")
    if not isinstance(catalog[name], dict):
        raise StacklabError(f"The {what} '{name}' must be defined by keys and values.")
    definition = dict(catalog[name])
    base = definition.pop("base", None)
    return definition if base is None else merged(look_up(str(base), catalog, what, (*_below, name)), definition)


def merged(below: Any, above: Any) -> Any:
    """Mappings merge key by key; anything else is replaced, as is a range by choices or choices by a range."""
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    if ("choices" in above and "low" in below) or ("choices" in below and "low" in above):
        return above
    return below | {key: merged(below.get(key), value) for key, value in above.items()}


@lru_cache(maxsize=256)
def _parsed(text: str) -> Any:
    # OmegaConf reads 1e-4 as a number, where PyYAML alone reads text.
    return OmegaConf.to_container(OmegaConf.create(text))
