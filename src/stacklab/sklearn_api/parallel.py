"""Computing the work units of an estimator's `fit`, as scikit-learn would: through joblib, with no cache."""

import re
import warnings

from sklearn.utils.parallel import Parallel, delayed

from stacklab.core.errors import StacklabError
from stacklab.stacking.layers import Finished
from stacklab.stacking.units import Unit, UnitResult, compute

_REFUSED_INPUT = re.compile(r"Input (X )?contains (NaN|infinity)|Sparse data was passed|sparse matrices")

Notice = tuple[str, type[Warning]]


def compute_in_parallel(units: list[Unit], n_jobs: int | None) -> Finished:
    """Each member's warnings are passed on once."""
    done = Parallel(n_jobs)(delayed(_compute_quietly)(unit) for unit in units)
    for unit, (result, _) in zip(units, done, strict=True):
        _check_input_was_taken(unit, result)
    for message, category in dict.fromkeys(notice for _, notices in done for notice in notices):
        warnings.warn(message, category, stacklevel=2)
    yield from enumerate(result for result, _ in done)


def _compute_quietly(unit: Unit) -> tuple[UnitResult, list[Notice]]:
    """A user's estimator would repeat its warnings in every fold. The warnings of our learners' trials are dropped."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = compute(unit)
    shown = caught if unit.learner.estimator.is_users else []
    return result, [(f"'{unit.learner.name}': {warning.message}", warning.category) for warning in shown]


def _check_input_was_taken(unit: Unit, result: UnitResult) -> None:
    """A member that fails is left out. But one that can never take this X is a mistake, so it is refused."""
    if result.failure is not None and _REFUSED_INPUT.search(result.failure):
        raise StacklabError(
            f"'{unit.learner.name}' cannot take this X. {result.failure} "
            "Mend X, or put the member in a Pipeline that prepares it."
        )
