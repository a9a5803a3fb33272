"""A model's files in MLflow's pyfunc layout, with skops in place of pickle.

Saved models name this module as their loader, so it keeps its name.
"""

import json
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path
from typing import Any

import mlflow.pyfunc
import numpy as np
import pandas as pd
import skops.io
from joblib import cpu_count
from mlflow.models import Model

from stacklab.core.errors import StacklabError, describe, warn
from stacklab.data.schema import Schema
from stacklab.stacking.intervals import Conformal, Spread
from stacklab.storage.lengths import check_lengths, damaged, lengths_of, reading
from stacklab.storage.models import MODEL_FORMAT_VERSION, from_written, to_written
from stacklab.storage.results import check_format
from stacklab.tracking.signature import accept_any_types, serve_csv_as_text, signature
from stacklab.tracking.stack_model import Stack, StackModel

_DESCRIPTION = "model.json"
_SCHEMA = "schema.json"
_STACK = "stack.skops"
_INTERVALS = "intervals.skops"
_BACKGROUND = "background.parquet"
_ROWS_TO_TRY = 200
_ALWAYS_NEEDED = {"stacklab", "mlflow", "numpy", "pandas", "scipy", "sklearn", "skops"}
_SAFE_IN_THREADS = {*_ALWAYS_NEEDED, "builtins", "collections", "xgboost", "lightgbm", "catboost"}
"""Any other code might keep a state while it predicts."""


def save_model(model: StackModel, features: pd.DataFrame, folder: Path, code_files: list[Path], run_id: str) -> None:
    """Write an MLflow model into `folder`, which must be new or empty. The saved copy is tried on `features`."""
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*An input example was not provided")  # An example would be a training row.
        data = Path(scratch) / "stack"
        versions = _write_data(model, features.head(_ROWS_TO_TRY), data, code_files)
        mlflow.pyfunc.save_model(
            str(folder),
            loader_module=__name__,
            data_path=str(data),
            code_paths=[str(path) for path in code_files] or None,
            mlflow_model=Model(run_id=run_id),
            signature=signature(model),
            pip_requirements=[f"{package}=={number}" for package, number in versions.items()],
            metadata={"format_version": MODEL_FORMAT_VERSION, "inputs": dict(model.schema.inputs)},
        )


def read_model(folder: Path) -> StackModel:
    """As `mlflow.pyfunc.load_model` does, this puts the code that the model carries first on Python's path."""
    flavor = _flavor(folder)
    if code := flavor.get(mlflow.pyfunc.CODE):
        sys.path.insert(0, str(folder / code))
    return _load_pyfunc(str(folder / flavor[mlflow.pyfunc.DATA]))


def check_whole(folder: Path) -> None:
    """Refuse a model with a file that was cut short. None of its code is run."""
    data = folder / _flavor(folder)[mlflow.pyfunc.DATA]
    _read_description(data)
    if cut := [file for file in data.glob("*.skops") if not zipfile.is_zipfile(file)]:
        raise damaged(cut[0], "it was cut short")


def _flavor(folder: Path) -> dict[str, str]:
    with reading(folder / "MLmodel") as file:
        text = file.read_text("utf-8")
        if not text.endswith("\n") or "utc_time_created" not in text:  # MLflow writes that key last.
            raise damaged(file, "it was cut short")
        return Model.load(file).flavors[mlflow.pyfunc.FLAVOR_NAME]


def _read_description(data: Path) -> tuple[dict[str, Any], Schema]:
    with reading(data / _DESCRIPTION) as file:
        description = json.loads(file.read_text("utf-8"))
        check_format(description["format_version"], MODEL_FORMAT_VERSION, "The model")
    check_lengths(description.get("code_lengths", {}), data.parents[1] / mlflow.pyfunc.CODE)
    with reading(data / _SCHEMA) as file:
        return description, Schema.from_json(file.read_text("utf-8"))


def _load_pyfunc(data_path: str) -> StackModel:
    """MLflow calls the function of this name in a model's loader module."""
    accept_any_types(__name__)
    description, schema = _read_description(data := Path(data_path))
    try:
        stack, residuals = skops.io.load(data / _STACK, trusted=description["trusted_types"])
        conformal = _read_conformal(data / _INTERVALS) if description.get("has_intervals") else None
        background = pd.read_parquet(data / _BACKGROUND) if description.get("has_background") else None
    except Exception as error:
        raise StacklabError(
            f"The model cannot be opened: {describe(error)}. It is damaged, or needs the versions in its "
            "requirements.txt. You can fit it again with `stacklab fit`."
        ) from error
    serve_csv_as_text(schema)
    stack = from_written(stack, description["format_version"])
    _warn_of_other_versions(description["versions"])
    is_safe = {name.partition(".")[0] for name in description["trusted_types"]} <= _SAFE_IN_THREADS
    return StackModel(stack, schema, residuals, conformal, cpu_count() if is_safe else 1, background)


def _warn_of_other_versions(saved: dict[str, str]) -> None:
    """A library promises nothing about an estimator that another of its versions fitted."""
    for package, number in saved.items():
        with suppress(PackageNotFoundError):  # It came under another name, as xgboost does on macOS.
            if package not in ("mlflow", "stacklab") and version(package) != number:
                warn(
                    f"The model was fitted with {package} {number}, and this is {version(package)}. "
                    "To be sure of its predictions, fit it again with `stacklab fit`."
                )


def _write_data(model: StackModel, features: pd.DataFrame, data: Path, code_files: list[Path]) -> dict[str, str]:
    """Returns the version of each package that the model needs."""
    data.mkdir()
    trusted_types = _write_stack(model, features, data / _STACK)
    (data / _SCHEMA).write_text(model.schema.to_json(), "utf-8")
    versions = _versions(trusted_types, code_files)
    description = {"format_version": MODEL_FORMAT_VERSION, "trusted_types": trusted_types, "versions": versions}
    if model.conformal is not None:
        _write_conformal(model.conformal, data / _INTERVALS)
        description["has_intervals"] = True
    if model.background is not None:
        model.background.to_parquet(data / _BACKGROUND, index=False)
        description["has_background"] = True
    code = [lengths_of([path, *path.rglob("*")], path.parent) for path in code_files]
    description["code_lengths"] = {name: length for lengths in code for name, length in lengths.items()}
    (data / _DESCRIPTION).write_text(json.dumps(description, indent=2), "utf-8")
    return versions


def _write_stack(model: StackModel, features: pd.DataFrame, file: Path) -> list[str]:
    """Returns the types in the file that skops loads only when it is told to trust them."""
    try:
        skops.io.dump(
            [to_written(model.stack), model.residuals], file, compression=zipfile.ZIP_DEFLATED, compresslevel=1
        )
        trusted_types = skops.io.get_untrusted_types(file=file)
        # skops writes some things that it cannot read back, such as a lambda. Find that out now.
        copy, _ = skops.io.load(file, trusted=trusted_types)
        _check_same_answers(model.stack, from_written(copy), features)
    except OSError:
        raise
    except Exception as error:
        raise StacklabError(
            f"The stack cannot be saved with skops: {describe(error)}. A fitted estimator may hold arrays, plain "
            "values, other estimators, and classes or functions defined at the top of a module."
        ) from error
    return trusted_types


def _write_conformal(conformal: Conformal, file: Path) -> None:
    """Write the intervals as plain dicts, so that the file names none of our classes."""
    fields = vars(conformal) | {"spread": conformal.spread and vars(conformal.spread)}
    skops.io.dump(fields, file, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


def _read_conformal(file: Path) -> Conformal:
    fields = skops.io.load(file, trusted=["sklearn.tree._tree.Tree"])
    return Conformal(**fields | {"spread": fields["spread"] and Spread(**fields["spread"])})


def _check_same_answers(stack: Stack, copy: Stack, features: pd.DataFrame) -> None:
    """Check that the saved copy predicts the same. skops silently changes some values, such as a dict's key `False`."""
    expected = stack.predict(features)
    is_expected = partial(np.allclose, expected, rtol=1e-6, atol=0, equal_nan=True)
    # An estimator that draws random numbers as it predicts cannot be checked.
    if not is_expected(copy.predict(features)) and is_expected(stack.predict(features)):
        raise StacklabError("the saved copy predicts other values")


def _versions(type_names: list[str], code_files: list[Path]) -> dict[str, str]:
    """The versions of the packages behind the saved types. MLflow's own inference of them takes seconds."""
    modules = (_ALWAYS_NEEDED | {name.partition(".")[0] for name in type_names}) - {path.stem for path in code_files}
    packages = {package for module in modules for package in _packages_by_module().get(module, [])}
    return {package: version(package) for package in sorted(packages)}


@cache
def _packages_by_module() -> dict[str, list[str]]:
    return {**packages_distributions(), "stacklab": ["stacklab"], "mlflow": ["mlflow"]}
