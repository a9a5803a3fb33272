"""What an adapter is told about a fit, and the adapter for any estimator that follows scikit-learn's conventions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import config_context

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.rows import Rows
from stacklab.learners.adapters.scikit_learn_costs import scikit_learn_cost
from stacklab.learners.conventions import fit_keyword, seeded
from stacklab.learners.cost import UNKNOWN_COST, Cost
from stacklab.learners.names import PATIENCE
from stacklab.learners.space import Params, Space
from stacklab.preprocessing.encoding import Encoder
from stacklab.preprocessing.step import Output


@dataclass(frozen=True, eq=False)
class FitContext:
    """One fit. In `rows` and `stop_on`, the features and the target are as the estimator takes them."""

    rows: Rows
    encoder: Encoder
    """It has the features' `names`, and says which are `categorical`."""
    seed: int
    threads: int | None = 1
    """None leaves them to the estimator."""
    stop_on: Rows | None = None
    """Rows that the fit may score itself on, to end once `patience` rounds have gained nothing."""
    patience: int = 0
    stages: list[np.ndarray] | None = None
    """If it is a list, a fit that stops by squared error or log loss adds its outputs for `stop_on` as it goes."""


class Adapter:
    """How one library's estimators are fitted. A learner names a subclass as its `adapter`."""

    rounds: str | None = None
    """The parameter that counts rounds of boosting or trees, which a budget may lower."""
    fewest_rounds = 100
    """A budget lowers them no further, because fitting on fewer rows then costs less accuracy."""
    stops_early = False
    """Whether `fit` can use `stop_on`."""
    columns_a_category = 1.0
    """How many numeric columns take as much time as one native column of categories."""

    def cost(self, estimator: Any) -> Cost:
        """What one fit costs. An estimator can state that itself, in the attribute `fit_cost`."""
        return getattr(estimator, "fit_cost", None) or scikit_learn_cost(type(estimator)) or UNKNOWN_COST

    def check(self, given: Params, features: Output | None, where: str) -> None:
        """Refuse fixed parameters that no fit could follow. `features` is the form in which it will get them."""

    def patience(self, estimator: Any, usual: int | None) -> int:
        """The rounds without a gain after which a fit ends, or 0. The estimator's own parameter overrides `usual`."""
        own = estimator.get_params().get(PATIENCE) if self.stops_early and hasattr(estimator, "get_params") else None
        return max(0, (usual if own is None else own) or 0)

    def categories(self, estimator: Any) -> list[str | int]:
        """The names or positions of the columns that its parameters call categories."""
        return []

    def suited_to(self, estimator: Any, rows: Rows) -> tuple[Any, Params]:
        """The estimator that is fitted on these rows in this one's place, and the parameters that had to change."""
        return estimator, {}

    def configure(self, estimator: Any, context: FitContext) -> None:
        """Set the library's own parameters for threads and the like. It is also called for a step of a Pipeline."""

    def fit(self, estimator: Any, context: FitContext) -> Params:
        """Fit it in place. Returns the parameters that the fit settled by itself, such as a number of rounds."""
        self.fit_with(estimator, context)
        return {}

    def fit_with(self, estimator: Any, context: FitContext, **more: Any) -> None:
        """Call `fit` with the seed set, and with whichever of the weights, groups and times it takes."""
        rows = context.rows
        given = {"sample_weight": rows.weight, "groups": rows.groups, "time": rows.time}
        for name, value in given.items():
            if value is not None and (keyword := fit_keyword(estimator, name)):
                more[keyword] = value
        with config_context(enable_metadata_routing=False):
            seeded(estimator, context.seed).fit(rows.X, rows.y, **more)

    def predict_options(self, estimator: Any) -> Params:
        """More arguments for `predict` and `predict_proba`."""
        return {}

    def directions_by_position(self, estimator: Any, context: FitContext, kind: type = list) -> None:
        """Turn `monotone_constraints` by name, or for the table's columns alone, into one for each feature."""
        directions, names = estimator.get_params().get("monotone_constraints"), context.encoder.names
        if isinstance(directions, dict) and context.encoder.output is not Output.AS_GIVEN:
            if unknown := [name for name in directions if name not in names]:
                raise unknown_name("feature in monotone_constraints", unknown[0], names)
            directions = [directions.get(name, 0) for name in names]
        if isinstance(directions, list | tuple):
            count = len(names) if context.encoder.output is Output.AS_GIVEN else context.rows.X.shape[1]
            estimator.set_params(monotone_constraints=kind([*directions, *[0] * (count - len(directions))]))

    def takes_weights(self, estimator: Any) -> bool:
        return fit_keyword(estimator, "sample_weight") is not None

    def possible(self, space: Space, rows: int) -> Space:
        """The part of the space that can be fitted on so many rows."""
        return space


def positions_of(features: Any, names: list[str], parameter: str) -> list[int]:
    """The positions of the features that a parameter gives by name or by position."""
    for feature in features:
        if isinstance(feature, str) and feature not in names:
            raise unknown_name(f"feature in {parameter}", feature, names)
        if not isinstance(feature, str) and not 0 <= feature < len(names):
            raise StacklabError(f"{parameter} has the position {feature}, but there are {len(names)} features.")
    return [names.index(feature) if isinstance(feature, str) else int(feature) for feature in features]
