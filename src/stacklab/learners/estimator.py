"""A learner's estimator: how it is built, and which adapter fits it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from stacklab.learners.adapters import adapter_for
from stacklab.learners.adapters.base import Adapter
from stacklab.learners.conventions import input_tags
from stacklab.learners.factory import EstimatorFactory
from stacklab.learners.space import Params


@dataclass(frozen=True)
class Estimator:
    factory: EstimatorFactory
    fixed: Params = field(default_factory=dict)
    """The parameters that the user took out of the search. The factory has them too. These are for the results."""
    adapter_class: type[Adapter] | None = None
    """If it is None, the adapter follows from the estimator's library or class."""
    is_users: bool = False
    """True for an estimator that was passed in Python. It gets X as it was passed, and keeps its own threads."""
    by_column: list[Params] = field(default_factory=list)
    """If it fits one column of a prediction at a time, the parameters that choose each column."""
    gives_decisions: bool = False
    """Whether a classifier's output is its decision values, even if it has probabilities."""

    def build(self, params: Params) -> Any:
        """A new, unfitted estimator with these parameters in place of its own."""
        return self.factory.build(params)

    @cached_property
    def sample(self) -> Any:
        """An unfitted estimator, for looking at its class and parameters."""
        return self.build({})

    @cached_property
    def adapter(self) -> Adapter:
        return (self.adapter_class or adapter_for(self.sample, self.is_users))()

    @property
    def params(self) -> Params:
        return self.sample.get_params() if hasattr(self.sample, "get_params") else {}

    @property
    def changed_params(self) -> set[str]:
        """The parameters that differ from the defaults of its class."""
        defaults = type(self.sample)().get_params()
        return {name for name, value in self.params.items() if repr(value) != repr(defaults.get(name))}

    @cached_property
    def takes_kernel(self) -> bool:
        """Whether X has a column for each training row."""
        return self.is_users and input_tags(self.sample).pairwise

    @property
    def takes_weights(self) -> bool:
        return self.adapter.takes_weights(self.sample)
