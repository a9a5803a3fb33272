"""Laying changes over the definitions of learners and meta-learners, so that a change always wins."""

import copy
from contextlib import suppress
from pathlib import Path
from typing import Any

from stacklab.core.errors import StacklabError
from stacklab.core.known_tasks import TASKS
from stacklab.learners.catalog import Catalog, look_up, merged, read_catalog

CATALOGS = {"learner": "learner", "meta_learner": "meta-learner", "scorer": "scorer"}
"""The config's key, and what to call one of its entries."""

_BY_PARAMETER = ("params", "space")


def read_definitions(group: str, user_folder: Path | None) -> Catalog:
    """The shipped and the user's files of a group, each laid over its base as a change would be."""
    catalog = read_catalog(group, user_folder)
    for name in [name for name, definition in catalog.items() if "base" in definition]:
        change_definition(catalog, name, catalog.pop(name))
    return catalog


def change_definition(catalog: Catalog, name: str, changes: Any) -> None:
    """Lay `changes` over the definition in place, or add it if it is new."""
    if isinstance(changes, dict) and isinstance(catalog.setdefault(name, {}), dict):
        catalog[name] |= {key: value for key, value in changes.items() if key == "base"}
        with suppress(StacklabError):  # A wrong base is reported if the definition is used.
            changes = _aimed(copy.deepcopy(changes), look_up(name, catalog, "definition"))
    catalog[name] = merged(catalog.get(name), changes)


def _aimed(changes: dict[str, Any], below: dict[str, Any]) -> dict[str, Any]:
    """Move each change to the place that would otherwise hide it: `params`, or a task's block."""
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
