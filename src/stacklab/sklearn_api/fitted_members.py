"""The entries of `named_estimators_`."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stacklab.core.public import exported_from
from stacklab.core.task import Task
from stacklab.data.schema import Schema
from stacklab.learners.model import Model
from stacklab.sklearn_api.inputs import through_schema
from stacklab.stacking.members import FittedLayer
from stacklab.storage.pickles import restored_state, written_state


@exported_from("stacklab")
@dataclass(frozen=True)
class FittedMember:
    """A member with its preprocessing, so that it takes the X that the stack takes.

    Other attributes, such as `coef_`, are its estimator's, and so are about the encoded features.
    """

    fits: list[list[Model]]
    task: Task
    schema: Schema | None

    @property
    def estimator(self) -> Any:
        """If the folds' models are averaged, this is the first fold's."""
        return self.fits[0][0].estimator

    def predict(self, X: Any) -> np.ndarray:
        return self.task.scored_as(self._output(X), self.task.point_prediction)

    def predict_proba(self, X: Any) -> np.ndarray:
        self.task.scored_as(np.empty((0, self.task.width)), "proba")  # It refuses a task that has none.
        return self._output(X)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in self.__annotations__ or callable(value := getattr(self.estimator, name)):
            raise AttributeError(name)
        return value

    def __getstate__(self) -> dict[str, Any]:
        return written_state(vars(self), self.__annotations__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(restored_state(state, self.__annotations__))

    def _output(self, X: Any) -> np.ndarray:
        members = FittedLayer([self.fits], "proba").predict(through_schema(self.schema, X), X)
        if members.shape[1] > 1:
            raise ValueError("This learner gives several members. The stack's predict_members has them all.")
        return members[:, 0]


def fitted_member(fits: list[list[Model]], task: Task, schema: Schema | None) -> Any:
    """The estimator itself, where it is the user's own and was fitted once."""
    is_plain = len(fits) == len(fits[0]) == 1 and fits[0][0].takes_raw
    return fits[0][0].estimator if is_plain else FittedMember(fits, task, schema)
