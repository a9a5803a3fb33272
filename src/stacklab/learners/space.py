"""Search spaces."""

import math
from typing import Any, Self

from pydantic import field_validator, model_validator

from stacklab.core.validation import Section
from stacklab.learners.written_ranges import as_keys

Params = dict[str, Any]

_EDGE = 0.03
"""The share of a range that counts as its end."""
_COUNT_OR_SHARE = ("max_features", "max_samples", "min_samples_leaf", "min_samples_split", "min_df", "max_df")
"""To scikit-learn these are counts if they are whole, and shares if they are not."""


class Dimension(Section):
    """The values that one parameter may take: a list of choices, or a range. Whole bounds give whole values."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    step: int | float | None = None
    choices: list[Any] | None = None
    when: dict[str, list[Any]] | None = None
    """The values that other parameters must have for this one to be searched."""

    @model_validator(mode="before")
    @classmethod
    def _in_any_form(cls, written: object) -> object:
        return as_keys(written)

    @field_validator("when", mode="before")
    @classmethod
    def _one_or_many(cls, when: object) -> object:
        if not isinstance(when, dict):
            return when
        return {name: values if isinstance(values, list) else [values] for name, values in when.items()}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.choices is not None:
            if not self.choices or self.low is not None or self.high is not None:
                raise ValueError("give either one or more choices, or low and high.")
        elif self.low is None or self.high is None:
            raise ValueError("give low and high, or choices.")
        elif self.low > self.high:
            raise ValueError(f"low ({self.low}) is above high ({self.high}).")
        elif self.log and (self.low <= 0 or self.step is not None):
            raise ValueError("a log scale needs a low above 0, and takes no step.")
        elif self.step is not None and self.step <= 0:
            raise ValueError("step must be above 0.")
        return self

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int) and (self.step or 1) % 1 == 0

    @property
    def is_interval(self) -> bool:
        """True if any value between the bounds will do."""
        return self.choices is None and self.step is None

    @property
    def extremes(self) -> list[Any]:
        """Every choice, or both bounds in the type that trials get."""
        if self.choices is not None:
            return self.choices
        return [bound if self.is_whole else float(bound or 0) for bound in (self.low, self.high)]

    def __contains__(self, value: Any) -> bool:
        if self.choices is not None:
            return value in self.choices
        low, high = self.extremes
        is_number = isinstance(value, int if self.is_whole else int | float)
        return is_number and low <= value <= high and math.isclose(value, self.nearest(value))

    def nearest(self, value: float) -> int | float:
        """The value of this range that is closest to a number."""
        low, high = self.extremes
        value = min(max(value, low), high)
        if self.step is not None:
            steps = min(round((value - low) / self.step), math.floor((high - low) / self.step + 1e-9))
            value = min(low + steps * self.step, high)
        return round(value) if self.is_whole else float(value)

    def edge(self, value: Any) -> str | None:
        """`low` or `high`, if the value is at that end of the range. A natural limit, such as 0, does not count."""
        if self.choices is not None or self.low == self.high:
            return None
        low, high = self.extremes
        place = math.log(value / low) / math.log(high / low) if self.log else (value - low) / (high - low)
        if place <= _EDGE and low not in ((0, 1) if self.is_whole else (0,)):
            return "low"
        return "high" if place >= 1 - _EDGE and (self.log or high != 1) else None


Space = dict[str, Dimension]


def is_dimension(value: Any) -> bool:
    """Whether these are a dimension's keys, or some of them."""
    return isinstance(value, dict) and bool(value) and value.keys() <= Dimension.model_fields.keys()


def laid_over_range(name: str, below: Any, above: Any) -> Any:
    """A change to a dimension's keys. Choices and a range replace each other, and keep any condition.

    Whole bounds leave a range of fractions one of fractions, and a range of whole numbers one of whole numbers.
    """
    if not (is_dimension(below) and is_dimension(above)):
        return above
    if above.keys() != {"when"} and ("choices" in above) != ("choices" in below):
        return {key: below[key] for key in below.keys() & {"when"}} | above
    both, bounds = below | above, [key for key in ("low", "high") if key in below]
    if str(name).endswith(_COUNT_OR_SHARE) or not all(isinstance(both[key], int | float) for key in bounds):
        return both
    if any(isinstance(below[key], float) for key in bounds):
        return both | {key: float(both[key]) for key in bounds}
    return both | {key: int(both[key]) for key in bounds} if all(both[key] % 1 == 0 for key in bounds) else both
