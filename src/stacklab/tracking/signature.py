"""The columns that a model takes and gives, as MLflow describes and checks them."""

from functools import cache
from typing import Any

import mlflow.pyfunc
import numpy as np
import pandas as pd
from mlflow.exceptions import BAD_REQUEST, MlflowException
from mlflow.models import ModelSignature, infer_signature
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from stacklab.data.columns.table import tidy_name
from stacklab.data.schema import Schema as InputSchema
from stacklab.tracking.stack_model import INTERVAL_COLUMNS, StackModel


def signature(model: StackModel) -> ModelSignature:
    """Dates, and numbers such as `15%`, are strings: the model can read them, and MLflow cannot."""
    schema = model.schema
    inputs = [
        ColSpec("double" if name in schema.plain_numbers else "string", schema.headers.get(name, name))
        for name in schema.inputs
    ]
    interval = ParamSchema([ParamSpec("interval", "double", default=None)])
    return ModelSignature(Schema([*inputs]), Schema([*_output_columns(model)]), interval)


@cache
def accept_any_types(loader_module: str) -> None:
    """Leave the types of that loader's inputs to the model, which checks and converts them itself.

    MLflow refuses whole numbers for `double` and gaps for `long`, so no one type accepts every slice of the training
    file, and it has no setting for this. The names are still checked, and the models of other loaders are untouched.
    """
    validate = mlflow.pyfunc._validate_prediction_input

    def by_name_alone(data: Any, params: Any, inputs: Any, params_schema: Any, flavor: Any = None) -> Any:
        if flavor == loader_module:
            data = _spelled_as(data, {tidy_name(name): name for name in inputs.input_names()})
            inputs = Schema([ColSpec(AnyType(), name) for name in inputs.input_names()])
        return validate(data, params, inputs, params_schema, flavor)

    setattr(mlflow.pyfunc, validate.__name__, by_name_alone)


def serve_csv_as_text(schema: InputSchema) -> None:
    """Have MLflow's server pass a CSV's cells as they are written, for the model to read as `predict` does.

    MLflow would refuse `?` among numbers, and take the category `NA` for a gap. It has no setting for this either.
    """
    _served_headers().add(tuple(schema.headers.get(name, name) for name in schema.inputs))


@cache
def _served_headers() -> set[tuple[str, ...]]:
    """The columns of each model that is loaded. The requests of any other model are left to MLflow."""
    from mlflow.pyfunc import scoring_server

    headers, parse = set[tuple[str, ...]](), scoring_server.parse_csv_input

    def as_text(csv_input: Any, schema: Any = None) -> pd.DataFrame:
        if schema is None or tuple(schema.input_names()) not in headers:
            return parse(csv_input, schema)
        try:
            return pd.read_csv(csv_input, dtype="str", keep_default_na=False, skipinitialspace=True, index_col=False)
        except ValueError as error:
            raise MlflowException(f"The request cannot be read as CSV: {error}", BAD_REQUEST) from None

    scoring_server.parse_csv_input = as_text
    return headers


def _spelled_as(data: Any, headers: dict[str, str]) -> Any:
    def header(name: Any) -> Any:
        return headers.get(tidy_name(str(name)), name)

    if isinstance(data, list):
        return [_spelled_as(row, headers) for row in data]
    if isinstance(data, dict):
        return {header(name): values for name, values in data.items()}
    return data.rename(columns=header) if isinstance(data, pd.DataFrame) else data


def _output_columns(model: StackModel) -> list[ColSpec]:
    task = model.stack.task
    [answer] = task.answers(np.ones((1, task.width))).to_dict("records")
    columns = [ColSpec(infer_signature(value).inputs.input_types()[0], name) for name, value in answer.items()]
    return columns + [ColSpec("double", name, required=False) for name in INTERVAL_COLUMNS if task.usage.has_residuals]
