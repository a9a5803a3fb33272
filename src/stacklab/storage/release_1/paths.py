"""Release 1's module paths. Programs import them, and configs, saved models and pickles name them."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_MOVED = {
    **{name: f"core.{name}" for name in ("errors", "folds", "garbage", "paths", "rows", "seeds", "validation")},
    **{f"stacking.{name}": f"api.{name}" for name in ("arguments", "frames", "parallel")},
    **{f"experiment.{name}": f"execution.{name}" for name in ("cache", "code", "dask_executor", "executors")},
    **{f"results.{name}": f"storage.{name}" for name in ("tables", "spreadsheet")},
    "results": "storage",
    "results.files": "storage.results",
    "inputs": "api.inputs",
    "metrics": "core.metrics core.regression core.classification",
    "learners.blueprint": "learners.factory",
    "learners.targets": "core.regression core.classification",
    "stacking.estimators": "api.stacks",
    "tuning.estimator": "api.tuned",
}
"""For each module that is gone, those that have its names now."""
_METRIC_FUNCTIONS = ("_mse", "_mae", "_log_loss", "_brier")


class OldPaths:
    """The finder and loader of those modules."""

    def find_spec(self, name: str, _path: object = None, _target: object = None) -> ModuleSpec | None:
        is_old = name.startswith("stacklab.") and name.removeprefix("stacklab.") in _MOVED
        return ModuleSpec(name, self, is_package=True) if is_old else None  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        """The default will do."""

    def exec_module(self, module: ModuleType) -> None:
        # A pickled stack names its metric's function, and is given today's metric in its place.
        names: dict[str, Any] = dict.fromkeys(_METRIC_FUNCTIONS if module.__name__ == "stacklab.metrics" else [])
        for home in _MOVED[module.__name__.removeprefix("stacklab.")].split():
            names |= vars(import_module(f"stacklab.{home}"))
        vars(module).update({name: value for name, value in names.items() if not name.startswith("__")})


def keep_old_paths() -> None:
    """First in line, so that bytecode which an upgrade left behind cannot answer instead."""
    sys.meta_path.insert(0, OldPaths())
