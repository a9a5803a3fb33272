"""Release 1's result files."""

from typing import Any

from stacklab.core.known_tasks import TASKS


def upgrade_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """It had no descriptions of its metrics, which were its task's."""
    return manifest | {"metrics": [metric.description for metric in TASKS[manifest["task"]].metrics]}


def upgrade_config(config: dict[str, Any]) -> dict[str, Any]:
    """Name the settings that it had no key for, so that a later default cannot take their place."""
    if config.get("tuning", {}).get("kind") in ("nested", "shared"):
        config = config | {"tuning": config["tuning"] | {"select": "margin", "pruner": None, "sampler": None}}
    if config.get("splits", {}).get("kind") in ("random", "kfold"):
        config = config | {"splits": config["splits"] | {"stratify": True}}
    config = config | {"extra_metrics": [], "threshold": None, "costs": None, "importance": False}
    return config | {"meta_sees": "top", "budget": None, "data": config.get("data", {}) | {"text": []}}
