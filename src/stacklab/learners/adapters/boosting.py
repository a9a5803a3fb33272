"""What the adapters of the boosting libraries share."""

from dataclasses import replace
from typing import Any

import numpy as np

from stacklab.core.rows import Rows
from stacklab.learners.adapters.base import FitContext, positions_of
from stacklab.preprocessing.step import Output

_PLAIN = (None, "reg:squarederror", "binary:logistic", "multi:softprob", "RMSE", "Logloss", "MultiClass")


def weighed_by_class(rows: Rows, classes: np.ndarray, factors: Any) -> Rows:
    """The rows to stop on need the fit's class weights. Otherwise every round would seem to make the loss worse."""
    return replace(rows, weight=rows.weight_or_ones * np.asarray(factors)[np.searchsorted(classes, rows.y)])


def has_plain_loss(estimator: Any, *parameters: str) -> bool:
    """Whether it leaves unset all these parameters, which would change the loss on which it stops."""
    given = estimator.get_params()
    return all(given.get(name) in _PLAIN for name in parameters)


def interactions_by_position(estimator: Any, context: FitContext) -> list[list[int]] | None:
    """Its `interaction_constraints`, if they are lists of the features' names or positions."""
    sets = estimator.get_params().get("interaction_constraints")
    if not isinstance(sets, list | tuple):
        return None
    if context.encoder.output is Output.AS_GIVEN:
        # A Pipeline's step may get other features than the table's, so names are left to the library.
        has_names = any(isinstance(feature, str) for features in sets for feature in features)
        return None if has_names else [[int(feature) for feature in features] for features in sets]
    return [positions_of(own, context.encoder.names, "interaction_constraints") for own in sets]
