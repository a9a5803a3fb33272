"""Search spaces."""

from typing import Any, Self

from pydantic import model_validator

from stacklab.core.validation import Section

Params = dict[str, Any]


class Dimension(Section):
    """The values that one parameter may take: a range, whole if both bounds are whole, or a list of choices."""

    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    step: int | float | None = None
    choices: list[Any] | None = None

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
        return isinstance(self.low, int) and isinstance(self.high, int)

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
        return is_number and low <= value <= high and (self.step is None or (value - low) % self.step == 0)


Space = dict[str, Dimension]
