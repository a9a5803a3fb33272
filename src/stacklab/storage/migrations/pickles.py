"""Upgrades the state of a pickled estimator."""

from typing import Any

from stacklab.storage.migrations.models import as_written, name_the_task

_REBUILT_FROM_THE_PARAMETERS = ("_meta", "_metric")


def write_the_attributes(state: dict[str, Any]) -> dict[str, Any]:
    """Version 1 held our own objects. Their written form is that of a model of version 2."""
    kept = {name: value for name, value in state.items() if name not in _REBUILT_FROM_THE_PARAMETERS}
    if "_matrix" in kept:  # Release 1 kept the meta-learner's input, where release 2 kept the members' predictions.
        kept["_stack"] = name_the_task(kept["_stack"])
        kept["_predictions"] = _predictions(kept.pop("_matrix"), kept.pop("_in_sample"), kept["_stack"]["task"])
    return {name: as_written(value) for name, value in kept.items()} | {"_model_version": 2}


def _predictions(matrix: Any, in_sample: bool, task: dict[str, Any]) -> dict[str, Any]:
    pairs = zip(matrix.members, matrix.learners, strict=True)
    members = [{"part": "member", "name": name, "learner": own, "params": {}, "seconds": 0.0} for name, own in pairs]
    return {
        "part": "member_predictions",
        "layers": [members],
        "oof": matrix.Z,
        "rows": as_written(matrix.rows) | {"task": task},
        "folds": matrix.folds,
        "seed": matrix.seed,
        "in_sample": in_sample,
    }
