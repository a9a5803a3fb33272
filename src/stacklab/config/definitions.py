"""Laying changes over the definitions of learners and meta-learners, so that a change always wins."""

import copy
from contextlib import suppress
from pathlib import Path
from typing import Any

from stacklab.core.errors import StacklabError
from stacklab.learners.catalog import Catalog, aimed, look_up, merged, read_catalog

CATALOGS = {"learner": "learner", "meta_learner": "meta-learner", "scorer": "scorer"}
"""The config's key, and what to call one of its entries."""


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
            changes = aimed(copy.deepcopy(changes), look_up(name, catalog, "definition"))
    catalog[name] = merged(catalog.get(name), changes)
