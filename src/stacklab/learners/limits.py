"""The limits on a learner's work."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    early_stopping: int | None = None
    """A fit ends after this many rounds without a gain."""
    most_rows: int | None = None
    """A fit of more rows draws this many, or takes the latest."""
    worth: float = 1.0
    """The learner's share of a budget, relative to the other learners' shares."""
    repeats: int = 1
    """Each fit is made so often, with other seeds."""
