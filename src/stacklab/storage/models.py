"""The written form of a fitted stack: nested dicts that name no class of ours, around the fitted estimators.

Each of our objects becomes a dict with the key `part` and that part's fields. So a class can move or be renamed freely.
Any other change to a part, but for a new field with a default, raises the version and needs a migration.
"""

from dataclasses import fields
from functools import cache
from typing import Any

from stacklab.core.rows import Rows
from stacklab.core.task_folders import module_of, shipped_tasks
from stacklab.data.schema import Schema
from stacklab.learners.calibration import Calibration
from stacklab.learners.model import Model
from stacklab.stacking.combining import Combiner
from stacklab.stacking.fitted import FittedStack
from stacklab.stacking.members import FittedLayer, Member
from stacklab.stacking.meta_learners.base import WeightedSum
from stacklab.stacking.meta_learners.estimator import EstimatorBlend
from stacklab.stacking.predictions import MemberPredictions
from stacklab.storage import preprocessing_parts
from stacklab.storage.migrations.table import upgraded
from stacklab.storage.parts import Part

MODEL_FORMAT_VERSION = 3

_OF_STACKS = {
    "stack": Part(FittedStack, "layers combiner passthrough task every_layer"),
    "layer": Part(FittedLayer, "fits member_output idle"),
    "model": Part(Model, "encoder target estimator calibration takes_raw settled predict_options"),
    "calibration": Part(Calibration, "from_scores slope shift"),
    "combiner": Part(Combiner, "blend members encoder"),
    "weighted_sum": Part(WeightedSum, "coefficients intercept"),
    "estimator_blend": Part(EstimatorBlend, "model task"),
}
_OF_PICKLES = {
    "member_predictions": Part(MemberPredictions, "layers oof rows folds seed in_sample every_layer"),
    "member": Part(Member, "name learner params seconds is_method"),
    "rows": Part(Rows, "X y task weight groups time"),
    "schema": Part(Schema, " ".join(field.name for field in fields(Schema))),
}


@cache
def every_part() -> dict[str, Part]:
    of_tasks = [module.PARTS for task in shipped_tasks() if (module := module_of(task, "stored"))]
    tables = [_OF_STACKS, *of_tasks, preprocessing_parts.PARTS, _OF_PICKLES]
    return {name: part for table in tables for name, part in table.items()}


def to_written(value: Any) -> Any:
    """Anything that is no part, such as a library's estimator or a step of the user's, stays as it is."""
    if isinstance(value, list):
        return [to_written(item) for item in value]
    if (name := _part_names().get(type(value))) is None:
        return value
    return {"part": name} | {field: to_written(item) for field, item in every_part()[name].write(value).items()}


def from_written(stored: Any, version: int = MODEL_FORMAT_VERSION) -> Any:
    return _read(upgraded("model", stored, version))


def _read(value: Any) -> Any:
    if isinstance(value, list):
        return [_read(item) for item in value]
    if not isinstance(value, dict) or "part" not in value:
        return value
    return every_part()[value["part"]].read({field: _read(item) for field, item in value.items()})


@cache
def _part_names() -> dict[type, str]:
    return {part.kind: name for name, part in every_part().items()}
