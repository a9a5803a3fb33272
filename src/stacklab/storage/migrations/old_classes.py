"""The module paths and classes that the pickles, models and configs of releases 1 and 2 name.

Their objects load as bare holders of fields, which the migrations turn into written parts. Those pickles also name
`Metric`, `Scorer`, `Rows`, `Schema`, `Model`, `Calibration`, `Call`, `Copy`, `Dimension` and the classes of `stacking/`
at paths that still exist. To move one of those, add its module here.
"""

import pkgutil
import sys
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_GONE = {
    *("api", "api.fitted_members", "api.members", "api.stacks", "api.tuned", "metrics", "rows", "tuning.estimator"),
    *("core.classification", "core.counts", "core.regression", "learners.blueprint", "learners.targets"),
    *(f"learners.{name}" for name in ("categories", "crossing", "encoding", "native", "scaling", "selection")),
    *("learners.wide", "learners.words", "stacking.estimators", "stacking.meta"),
    *(f"stacking.meta.{name}" for name in ("base", "convex", "definition", "estimator", "least_squares")),
    *(f"stacking.meta.{name}" for name in ("logistic", "penalised", "per_class", "pool", "searched")),
}
_MOVED = {
    "StackRegressor": "stacklab",
    "StackClassifier": "stacklab",
    "TunedEstimator": "stacklab",
    "FittedMember": "stacklab",
    "RegressorOfClasses": "stacklab.learners.estimators",
}
"""The classes that upgrade their own state, and where they are now."""
PART_OF_CLASS = {
    "Calibration": "calibration",
    "ClassTarget": "class_target",
    "Classification": "classification",
    "Codes": "codes",
    "Combiner": "combiner",
    "Crossing": "crossing",
    "Encoder": "encoder",
    "EstimatorBlend": "estimator_blend",
    "FittedLayer": "layer",
    "FittedStack": "stack",
    "Indicators": "indicators",
    "KernelColumns": "kernel_columns",
    "LogisticBlend": "logistic",
    "Member": "member",
    "MemberPredictions": "member_predictions",
    "Model": "model",
    "ModelTrees": "model_trees",
    "NativeEncoder": "native_encoder",
    "NumericTarget": "numeric_target",
    "PerClassSums": "per_class_sums",
    "Regression": "regression",
    "RobustScaling": "robust_scaling",
    "Rows": "rows",
    "Scaling": "scaling",
    "Schema": "schema",
    "Selecting": "selecting",
    "SparseColumns": "sparse_columns",
    "TargetMeans": "target_means",
    "Terms": "terms",
    "TextScores": "text_scores",
    "WeightedProduct": "weighted_product",
    "WeightedSum": "weighted_sum",
    "WideEncoder": "wide_encoder",
}


class _Fields:
    """Takes whatever a pickle gives it."""

    def __new__(cls, *_: Any) -> "_Fields":
        return super().__new__(cls)


class _GoneModules:
    """The finder and the loader of those modules."""

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        is_gone = name.startswith("stacklab.") and name.removeprefix("stacklab.") in _GONE
        return ModuleSpec(name, self, is_package=True) if is_gone else None  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        """The default will do."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_class_named, module.__name__)


def _class_named(module: str, name: str) -> type:
    if name.startswith("__"):
        raise AttributeError(name)
    if name in _MOVED:
        return pkgutil.resolve_name(f"{_MOVED[name]}:{name}")
    return type(name, (_Fields,), {"__module__": module})


def find_old_classes() -> None:
    """The finder goes first, so that bytecode which an upgrade left behind cannot answer in its place."""
    sys.meta_path.insert(0, _GoneModules())
