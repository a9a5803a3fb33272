"""Formatting numbers with a sensible number of digits."""

import math
from collections.abc import Iterable

MISSING = "–"
_PLAIN_RANGE = (1e-5, 1e9)
_MOST_NAMES = 3


def number(value: float, decimals: int | None = None, *, signed: bool = False) -> str:
    """`value` with the given decimals, or else with three significant digits."""
    if math.isnan(value):
        return MISSING
    sign = "+" if signed and value != 0 else ""
    if decimals is None:
        decimals = decimals_for([value], digits=3)
    if abs(value) >= _PLAIN_RANGE[1] or (0 < abs(value) < _PLAIN_RANGE[0] and decimals > 7):
        return f"{value:{sign}.2e}"
    return f"{value:{sign}z.{decimals}f}"


def decimals_for(values: Iterable[float], digits: int = 4) -> int:
    """The number of decimals for a whole column.

    It follows the median, so that one extreme score does not decide it.
    """
    sizes = sorted(abs(value) for value in values if math.isfinite(value) and value != 0)
    return max(0, digits - 1 - math.floor(math.log10(sizes[(len(sizes) - 1) // 2]))) if sizes else 0


def decimals_for_differences(estimates: Iterable[tuple[float, float, float]]) -> int:
    """The number of decimals for means with intervals.

    It follows the interval, since a mean near zero is mostly noise.
    """
    return decimals_for((mean if math.isnan(low) else max(-low, high) for mean, low, high in estimates), digits=3)


def interval(low: float, high: float, decimals: int | None = None, *, signed: bool = False) -> str:
    if math.isnan(low) or math.isnan(high):
        return MISSING
    return f"{number(low, decimals, signed=signed)} to {number(high, decimals, signed=signed)}"


def with_interval(mean: float, low: float, high: float, decimals: int, *, signed: bool = False) -> str:
    """`2 [1, 3]`, or the mean alone."""
    centre, start, end = (number(value, decimals, signed=signed) for value in (mean, low, high))
    return centre if math.isnan(low) else f"{centre} [{start}, {end}]"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value, 3)


def counted(count: int, noun: str) -> str:
    """`1 split`, or `2 splits`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str]) -> str:
    """`a, b and c`, or `a, b and 5 more`."""
    shown = names if len(names) <= _MOST_NAMES else [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more"]
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def duration(seconds: float) -> str:
    """A rough duration, such as `3 min`."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
