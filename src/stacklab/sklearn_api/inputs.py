"""The arguments of a scikit-learn estimator's methods, checked and turned into rows, folds and a seed."""

from collections.abc import Sized
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import assert_all_finite, check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from stacklab.core.errors import StacklabError, unknown_name, warn
from stacklab.core.folds import Fold, is_in_sample, make_folds
from stacklab.core.rows import Features, Rows
from stacklab.core.task import Task
from stacklab.data.checks.copies import find_copies
from stacklab.data.schema import Schema
from stacklab.sklearn_api.wording import in_terms_of_x
from stacklab.tasks.classification.task import Classification
from stacklab.tasks.regression.task import Regression

_DEFAULT_FOLDS = 5
_NAMED_FOLDS = ("loo", "in_sample", "holdout", "time")


def training_rows(estimator: BaseEstimator, X: Any, y: Any, weight: Any, groups: Any, time: Any) -> Rows:
    """This also records the features' number and names on the estimator, for `new_features` to compare."""
    X = _features(X)
    validate_data(estimator, X, y, skip_check_array=True)
    y, task = _labels(y) if is_classifier(estimator) else (_numbers(column_or_1d(y, warn=True), "y"), Regression())
    if time is None and isinstance(estimator.cv, str) and estimator.cv == "time":
        time = np.arange(len(y))
    rows = Rows(X, y, task, _weights(weight), _ranks(groups, "groups"), _times(time))
    check_consistent_length(rows.X, rows.y, rows.weight, rows.groups, rows.time)
    draws_folds = isinstance(estimator.cv, Integral | str | None)
    return replace(rows, groups=_copies(X, y)) if groups is None and draws_folds else rows


def with_schema(rows: Rows) -> tuple[Rows, Schema | None]:
    """The rows with the features that the command would read from X. An array of numbers is its own features."""
    if not isinstance(rows.X, pd.DataFrame) and (rows.X.ndim != 2 or rows.X.dtype.kind in "fiub"):
        return rows, None
    with in_terms_of_x():
        schema, features = Schema.of_frame(pd.DataFrame(rows.X))
    return replace(rows, X=features, raw=rows.X), schema


def through_schema(schema: Schema | None, X: Features) -> Features:
    """The features of new rows."""
    if schema is None:
        return X
    with in_terms_of_x():
        return schema.features_by_position(pd.DataFrame(X.toarray() if sparse.issparse(X) else X))


def new_features(estimator: BaseEstimator, X: Any) -> Features:
    """X, once it is known to have the columns that the estimator was fitted on."""
    check_is_fitted(estimator)
    return validate_data(estimator, _features(X), reset=False, skip_check_array=True)


def seed_from(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def folds_from(cv: Any, rows: Rows, seed: int, repeats: int = 1) -> list[Fold]:
    """A number or a name makes folds in which groups and time order hold. Anything else is used as given."""
    cv = _DEFAULT_FOLDS if cv is None else cv
    is_number = isinstance(cv, Integral)
    if repeats > 1 and (not is_number or rows.time is not None):
        raise StacklabError("repeats is for shuffled folds: it needs a number as cv, and no time.")
    if is_number:
        if cv < 2:
            raise StacklabError(f"cv={cv} is too few folds. Give 2 or more, or 'holdout'.")
        return make_folds(rows, seed, "kfold" if rows.time is None else "time", int(cv), repeats)
    if not isinstance(cv, str):
        return _given_folds(cv, rows)
    if cv not in _NAMED_FOLDS:
        raise unknown_name("cv", cv, _NAMED_FOLDS)
    if rows.time is not None and cv in ("loo", "in_sample"):
        raise StacklabError(f"cv='{cv}' would train on the future, since time is given. Use a number or 'holdout'.")
    return make_folds(rows, seed, cv)


def _features(X: Any) -> Features:
    """Only the shape is checked here. Which values are fine is for the estimators inside to say."""
    if isinstance(X, pd.DataFrame):
        return X.infer_objects()
    if isinstance(X, list | tuple | pd.Series) and np.asarray(X).dtype.kind in "OU":
        X = np.asarray(X, dtype=object)  # Or numbers beside text would turn into text.
    are_documents = getattr(X, "ndim", None) == 1 and X.dtype.kind in "OU"
    return check_array(
        X, accept_sparse="csr", dtype=None, ensure_all_finite=False, ensure_2d=not are_documents, allow_nd=True
    )


def _copies(X: Features, y: np.ndarray) -> np.ndarray | None:
    """Groups that keep the copies of a record together, if X is a table that has any."""
    if sparse.issparse(X) or X.ndim > 2:
        return None
    try:
        return find_copies(pd.DataFrame(X, copy=False), y)
    except TypeError:  # Cells such as lists cannot be compared.
        return None


def _labels(y: Any) -> tuple[np.ndarray, Task]:
    if isinstance(y, pd.Series | pd.DataFrame | pd.Index | pd.api.extensions.ExtensionArray):
        # scikit-learn would make floats of the nullable types.
        frame = pd.DataFrame(y)
        y = np.column_stack([cells.to_numpy() for _, cells in frame.items()]).reshape(np.shape(y))
    y = column_or_1d(y, warn=True)
    if pd.isna(y).any():
        raise StacklabError("Input y contains NaN. Drop the rows that have no label.")
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    classes, positions = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise StacklabError("y has only one class, so there is nothing to learn.")
    return positions, Classification(classes)


def _numbers(values: Any, name: str) -> np.ndarray:
    numbers = check_array(values, dtype=float, ensure_2d=False, input_name=name, copy=True)
    if numbers.ndim != 1:
        raise StacklabError(f"{name} must have one number per row, but its shape is {numbers.shape}.")
    return numbers


def _weights(weight: Any) -> np.ndarray | None:
    if weight is None:
        return None
    weight = _numbers(weight, "sample_weight")
    if weight.min() < 0 or not weight.any():
        raise StacklabError("sample_weight must not be negative, nor zero for every row.")
    return weight


def _times(time: Any) -> np.ndarray | None:
    if time is not None and pd.api.types.infer_dtype(pd.Series(time)) == "string":
        raise StacklabError("time is text, whose order may not be that of time. Convert it with pandas.to_datetime.")
    return _ranks(time, "time")


def _ranks(values: Any, name: str) -> np.ndarray | None:
    if values is None:
        return None
    ranks, _ = pd.factorize(pd.Series(values), sort=True)
    if (ranks < 0).any():
        raise StacklabError(f"{name} has gaps. Every row needs a value.")
    return ranks


def _given_folds(cv: Any, rows: Rows) -> list[Fold]:
    given = cv.split(rows.X, rows.y, rows.groups) if hasattr(cv, "split") else cv
    pairs = list(given) if np.iterable(given) else []
    if not pairs or not all(isinstance(pair, Sized) and len(pair) == 2 for pair in pairs):
        raise StacklabError("cv gives no folds. Pass a number, a splitter, or a list of (fit, predict) positions.")
    folds = [(_positions(fit, len(rows)), _positions(held, len(rows))) for fit, held in pairs]
    for trap in _traps(folds, rows):
        warn(f"A fold of cv {trap}. It is used as given, so its predictions may be too good.")
    return folds


def _positions(side: Any, count: int) -> np.ndarray:
    try:
        positions = np.arange(count)[np.ravel(side)] if np.size(side) else np.empty(0)
    except IndexError as error:
        raise StacklabError(f"The folds of cv must hold positions among the {count} rows: {error}.") from None
    if not len(positions):
        raise StacklabError("A fold of cv has no rows to fit on, or none to predict.")
    return positions


def _traps(folds: list[Fold], rows: Rows) -> list[str]:
    traps = []
    if not is_in_sample(folds) and any(np.isin(held, fit).any() for fit, held in folds):
        traps.append("predicts rows that it is fitted on")
    if rows.groups is not None and any(np.isin(rows.groups[held], rows.groups[fit]).any() for fit, held in folds):
        traps.append("has a group on both sides")
    if rows.time is not None and any(rows.time[fit].max() > rows.time[held].min() for fit, held in folds):
        traps.append("is fitted on rows later than some that it predicts")
    return traps
