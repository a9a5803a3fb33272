"""Small fitted stacks whose answers a test can work out for itself."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression, LogisticRegression

from stacklab.data.load import load_dataset
from stacklab.data.settings import DataSettings
from stacklab.tracking.models import log_model
from stacklab.tracking.stack_model import StackModel
from tests.tracking.stores import log_run

LABELS = ["=cheap", "dear", "mid"]


class LinearStack:
    def __init__(self, rows):
        self.task = rows.task
        model = LinearRegression() if rows.task.labels is None else LogisticRegression()
        self.model = model.fit(self.numbers(rows.X), rows.y)

    def numbers(self, X):
        return np.column_stack([X["rooms"].fillna(3), X["area"] / 100, X["town"] == "Ely"])

    def predict(self, X):
        if self.task.labels is None:
            return self.model.predict(self.numbers(X))[:, None]
        return self.model.predict_proba(self.numbers(X))


def write_houses(file):
    """Whole numbers with and without gaps, text, flags and dates: what MLflow's own type checks stumble over."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "Id": [f"{number:04}" for number in range(60)],
            "rooms": pd.array([None if row == 50 else 1 + row % 5 for row in range(60)], dtype="Int64"),
            "area": rng.integers(40, 200, 60),
            "town": rng.choice(["Ely", "Rye"], 60),
            "zone": rng.integers(1, 4, 60),
            "garden": rng.random(60) < 0.5,
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 60), "D"),
        }
    )
    table["price"] = np.round(np.exp(4 + table["area"] / 100 + rng.normal(0, 0.2, 60)), 1)
    table["band"] = pd.qcut(table["price"], 3, labels=LABELS)
    table.to_csv(file, index=False)
    return file


def fit_houses(file, target="price", **settings):
    """The dataset, a stack fitted on it, and the stack's residuals."""
    drop = ["Id", "band" if target == "price" else "price"]
    dataset = load_dataset(DataSettings(path=str(file), target=target, drop=drop, categorical=["zone"], **settings), 0)
    rows = dataset.rows
    stack = LinearStack(rows)
    return dataset, stack, None if target == "band" else rows.y - stack.predict(rows.X)[:, 0]


def log_stack(store, run_id, dataset, stack, residuals):
    return log_model(store, run_id, StackModel(stack, dataset.schema, residuals), dataset.rows.X, [])


def log_houses(store, file, name="demo", target="price", **settings):
    """The id of a new run with a model, and the stack's own predictions for the file."""
    dataset, stack, residuals = fit_houses(file, target, **settings)
    run_id = log_run(store, name)
    log_stack(store, run_id, dataset, stack, residuals)
    return run_id, stack.predict(dataset.rows.X)
