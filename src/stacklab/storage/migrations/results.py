"""Upgrades a result, which here is the pair of its manifest and its config."""

from typing import Any

from stacklab.core.task_folders import TASKS, task_class

Result = tuple[dict[str, Any], dict[str, Any]]


def describe_metrics_and_defaults(result: Result) -> Result:
    """The metrics were the task's own. Settings that had no key are named, so that no later default replaces them."""
    manifest, config = result
    manifest = manifest | {"metrics": [metric.description for metric in task_class(manifest["task"]).metrics]}
    if config.get("tuning", {}).get("kind") in ("nested", "shared"):
        config = config | {"tuning": config["tuning"] | {"select": "margin", "pruner": None, "sampler": None}}
    if config.get("splits", {}).get("kind") in ("random", "kfold"):
        config = config | {"splits": config["splits"] | {"stratify": True}}
    config = config | {"extra_metrics": [], "threshold": None, "costs": None, "importance": False}
    return manifest, config | {"meta_sees": "top", "budget": None, "data": config.get("data", {}) | {"text": []}}


def upgrade_learners(result: Result) -> Result:
    """A learner's `trials` was a limit, which `most_trials` is now. Its `fast_path` was a name, and is now a switch."""

    def renamed(block: dict[str, Any]) -> dict[str, Any]:
        own = {"most_trials" if key == "trials" else key: value for key, value in block.items()}
        if own.get("fast_path"):
            own["fast_path"] = True
        return own | {task: renamed(own[task]) for task in TASKS if isinstance(own.get(task), dict)}

    manifest, config = result
    return manifest, config | {"learner": {name: renamed(each) for name, each in config.get("learner", {}).items()}}
