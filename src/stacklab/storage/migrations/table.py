"""Every migration, by what it upgrades and by the version that it starts from."""

from collections.abc import Callable
from typing import Any, Literal

from stacklab.storage.migrations import encoders, models, pickles, results

Stored = Literal["result", "model", "pickle"]

MIGRATIONS: dict[Stored, dict[int, Callable[[Any], Any]]] = {
    "result": {1: results.describe_metrics_and_defaults, 2: results.upgrade_learners},
    "model": {1: models.name_the_task, 2: encoders.split_into_steps},
    "pickle": {1: pickles.write_the_attributes},
}
"""A step takes what one version stored, and gives what the next would. A version with no step needs none."""


def upgraded(what: Stored, stored: Any, version: int) -> Any:
    for start, step in sorted(MIGRATIONS[what].items()):
        if start >= version:
            stored = step(stored)
    return stored
