"""What a study may try for one learner, and where it starts."""

from dataclasses import dataclass, field
from typing import Any

from stacklab.learners.space import Dimension, Params, Space


@dataclass(frozen=True)
class Search:
    space: Space = field(default_factory=dict)
    start: list[Params] = field(default_factory=list)
    """The configurations that a study tries first."""
    margin: float = 0.0
    """The standard errors by which a later trial has to beat the first of those."""
    trials: int | None = None
    """The size of its studies, whatever the other learners get."""
    most_trials: int | None = None
    """If `trials` is None, a limit on the size that the other learners get."""
    fast_path: bool = False
    """Whether a study may share work between its trials."""

    def trials_of(self, usual: int) -> int:
        """The size of its studies, where other learners get `usual`."""
        return self.trials or min(usual, self.most_trials or usual)

    def starts_within(self, space: Space, defaults: Params) -> list[Params]:
        """What a study tries first. Values that are missing or outside the space are left to the sampler.

        The first start is the exception, because `margin` compares every trial with it. Its missing values are the
        estimator's `defaults`, and a value outside the space becomes the nearest one inside.
        """
        if not self.start:
            return []
        wanted = defaults | self.start[0]
        first = {name: _nearest(dimension, wanted.get(name)) for name, dimension in space.items()}
        others = [_inside(start, space) for start in self.start[1:]]
        return [_inside(first, space), *filter(None, others)]


def _inside(params: Params, space: Space) -> Params:
    return {name: value for name, value in params.items() if name in space and value in space[name]}


def _nearest(dimension: Dimension, value: Any) -> Any:
    return dimension.nearest(value) if dimension.choices is None and isinstance(value, int | float) else value
