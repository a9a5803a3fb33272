"""Questions that can be asked of any estimator."""

from typing import Any


def gives_scores(estimator: Any) -> bool:
    """True for a classifier that has decision values but no probabilities."""
    return hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba")


def parts_of(estimator: Any) -> list[Any]:
    """The estimator and the values of its parameters, which include the steps of a Pipeline."""
    return [estimator, *(estimator.get_params().values() if hasattr(estimator, "get_params") else [])]
