"""The YAML definitions of learners and meta-learners, by name."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import yaml
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stacklab.core.errors import StacklabError, unknown_name, warn
from stacklab.core.paths import CONF
from stacklab.core.task_folders import TASKS
from stacklab.learners.names import PATIENCE
from stacklab.learners.space import is_dimension, laid_over_range
from stacklab.learners.spelling import STOPPING, library_named_in, respelled

Catalog = dict[str, dict[str, Any]]
CATALOGS = {"learner": "learner", "meta_learner": "meta-learner", "scorer": "scorer"}
"""The config's key, and what to call one of its entries."""

_BY_PARAMETER = ("params", "space")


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


def read_definitions(group: str, user_folder: Path | None) -> Catalog:
    """The shipped and the user's files of a group, each laid over its base as a change would be."""
    catalog = read_catalog(group, user_folder)
    for name in [name for name, definition in catalog.items() if "base" in definition]:
        change_definition(catalog, name, catalog.pop(name))
    return catalog


def change_definition(catalog: Catalog, name: str, changes: Any) -> None:
    """Lay `changes` over the definition in place, or add it if it is new. With `replaces`, nothing of the old stays."""
    if isinstance(changes, dict) and changes.get("replaces"):
        own = {key: value for key, value in changes.items() if key != "replaces"}
        catalog[name] = look_up("", catalog | {"": own}, "definition") if own.get("base") == name else own
        return
    if isinstance(changes, dict) and isinstance(catalog.setdefault(name, {}), dict):
        catalog[name] |= {key: value for key, value in changes.items() if key == "base"}
        with suppress(StacklabError):  # A wrong base is reported if the definition is used.
            changes = aimed(copy.deepcopy(changes), look_up(name, catalog, "definition"))
    catalog[name] = merged(catalog.get(name), changes)


def config_files(group: str, user_folder: Path | None = None) -> dict[str, Path]:
    """The files of a config group, named as `paper/main` in a subfolder. A user's file replaces a shipped one."""
    folders = [CONF] if user_folder is None else [CONF, user_folder]
    files = {}
    for folder in folders:
        for file in sorted((folder / group).rglob("*.yaml")):
            name = file.relative_to(folder / group).with_suffix("").as_posix()
            is_hidden = "/" in name and any(part.startswith(".") for part in name.split("/"))
            if not is_hidden:
                files[name] = file
    return files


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
    below = {} if base is None else look_up(str(base), catalog, what, (*_below, name))
    return _laid_over(below, spelled(what, name, definition, library_named_in(below, definition)))


def spelled(what: str, name: str, definition: dict[str, Any], library: str | None) -> dict[str, Any]:
    """The definition with each parameter under its main name in that library."""
    group = what.replace("-", "_")
    return respelled(definition, library, f"{group}.{name}".rstrip("."), partial(_shipped, group, name))


def merged(below: Any, above: Any, _key: str = "") -> Any:
    """Mappings merge key by key, and anything else is replaced."""
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    if is_dimension(below) and is_dimension(above):
        return laid_over_range(_key, below, above)
    return below | {key: merged(below.get(key), value, key) for key, value in above.items()}


def aimed(changes: dict[str, Any], below: dict[str, Any]) -> dict[str, Any]:
    """Move each change into `params` or a task's block, where the value that is there would otherwise override it."""
    changes = changes | {key: dict(own) for key in _BY_PARAMETER if (own := block_at(changes, key))}
    for key in [key for key in changes if key in block_at(below, "params")]:
        changes["params"] = {key: changes.pop(key)} | block_at(changes, "params")
    options = [(key,) for key in changes if key not in _BY_PARAMETER]
    parameters = [(section, key) for section in _BY_PARAMETER for key in block_at(changes, section)]
    for *section, key in options + parameters:
        tasks = [task for task in TASKS if key in block_at(below, task, *section)]
        value = block_at(changes, *section)[key]
        if tasks and key not in block_at(below, *section):
            del block_at(changes, *section)[key]
        changes = merged({task: nested([*section, key], value) for task in tasks}, changes)
    return changes


def nested(path: list[str], value: Any) -> Any:
    """`{a: {b: value}}` for the path `[a, b]`."""
    return {path[0]: nested(path[1:], value)} if path else value


def block_at(mapping: Any, *path: str) -> dict[str, Any]:
    """The mapping at that path, or an empty one."""
    for key in path:
        mapping = mapping.get(key) if isinstance(mapping, dict) else None
    return mapping if isinstance(mapping, dict) else {}


def _laid_over(below: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Every change wins. A search replaces a fixed value, and one way to stop early replaces the other."""
    if PATIENCE in block_at(changes, "params"):
        below = {key: value for key, value in below.items() if key != STOPPING}
    overruled = {name for name, values in block_at(changes, "space").items() if values is not None}
    overruled |= {PATIENCE} if STOPPING in changes else set()
    if fixed := block_at(below, "params"):
        below = below | {"params": {name: value for name, value in fixed.items() if name not in overruled}}
    return merged(below, aimed(changes, below))


@cache
def _shipped(group: str, name: str) -> list[dict[str, Any]]:
    """What the shipped files say under this name: its file, the experiments' changes to it, and its bases."""
    file = config_files(group).get(name)
    own = [read_yaml(file) if file else {}, *(block_at(each, group, name) for each in _shipped_experiments())]
    return own + [below for each in own if "base" in each for below in _shipped(group, each["base"])]


@cache
def _shipped_experiments() -> list[dict[str, Any]]:
    return list(read_catalog("experiment").values())


@lru_cache(maxsize=256)
def _parsed(text: str) -> Any:
    # OmegaConf reads 1e-4 as a number, where PyYAML alone reads text.
    return OmegaConf.to_container(OmegaConf.create(text))
