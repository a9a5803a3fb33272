"""Censored times, and the curves that need no features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

RECORD = np.dtype([("event", bool), ("time", float)])


@dataclass(frozen=True, eq=False)
class FollowUp:
    """For each row, how long it was followed and whether that ended in the event. At one time, events come first."""

    time: np.ndarray
    event: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, y: np.ndarray, weight: np.ndarray | None = None) -> "FollowUp":
        """From records, or from times that have a minus sign where they are censored."""
        event, time = (y[name] for name in y.dtype.names) if y.dtype.names else (~np.signbit(y), np.abs(y))
        return cls(np.asarray(time, float), np.asarray(event, bool), np.ones(len(y)) if weight is None else weight)

    @property
    def signed(self) -> np.ndarray:
        """The times, negative where they are censored. A row that is censored at once has the float -0.0."""
        return np.copysign(self.time, np.where(self.event, 1, -1))

    @property
    def records(self) -> np.ndarray:
        records = np.empty(len(self.time), RECORD)
        records["event"], records["time"] = self.event, self.time
        return records

    @cached_property
    def times(self) -> np.ndarray:
        """The distinct times, in rising order."""
        return np.unique(self.time)

    @cached_property
    def level(self) -> np.ndarray:
        """The position of each row's time in `times`."""
        return np.searchsorted(self.times, self.time)

    def until(self, horizon: float) -> "FollowUp":
        """With every row censored that is followed for longer."""
        return FollowUp(np.minimum(self.time, horizon), self.event & (self.time <= horizon), self.weight)

    def ending(self, values: np.ndarray) -> np.ndarray:
        """At each of `times`, the sum over the rows that end then."""
        return np.bincount(self.level, values, len(self.times))

    def at_risk(self, values: np.ndarray) -> np.ndarray:
        """At each of `times`, the sum over the rows that end then or later."""
        return self.ending(values)[::-1].cumsum()[::-1]

    def hazards(self, ratios: np.ndarray | float = 1.0) -> np.ndarray:
        """At each of `times`, the share of the rows at risk that have the event. With `ratios` it is Breslow's."""
        return share(self.ending(self.weight * self.event), self.at_risk(self.weight * ratios))

    def cumulative_hazard(self, at: np.ndarray, ratios: np.ndarray | float = 1.0) -> np.ndarray:
        return np.r_[0.0, self.hazards(ratios).cumsum()][np.searchsorted(self.times, at, "right")]

    def risk(self, at: np.ndarray) -> np.ndarray:
        """Kaplan-Meier's risk of the event by these times."""
        return 1 - np.r_[1.0, np.cumprod(1 - self.hazards())][np.searchsorted(self.times, at, "right")]

    def uncensored_before(self, at: np.ndarray) -> np.ndarray:
        """Kaplan-Meier's chance of staying uncensored until just before these times."""
        censored, later = self.ending(self.weight * ~self.event), np.r_[self.at_risk(self.weight)[1:], 0.0]
        return np.r_[1.0, np.cumprod(1 - share(censored, censored + later))][np.searchsorted(self.times, at)]

    def residuals(self, at: np.ndarray) -> np.ndarray:
        """For each row and each of these times, its event by then less what its time at risk would lead one to expect.

        They are the scores of the log-rank test.
        """
        observed = self.event[:, None] & (self.time[:, None] <= at)
        return observed - self.cumulative_hazard(np.minimum(self.time[:, None], at))

    def interval_ends(self, horizons: np.ndarray, count: int) -> np.ndarray:
        """The horizons, and times between them, so that about `count` intervals have equal numbers of events."""
        events = np.sort(self.time[self.event & (self.time <= horizons[-1])])
        if not len(events):
            return horizons
        shares, of_horizons = np.arange(1, count) / count, np.searchsorted(events, horizons, "right") / len(events)
        is_apart = np.abs(shares[:, None] - of_horizons).min(axis=1) > 0.5 / count
        return np.union1d(horizons, np.quantile(events, shares[is_apart], method="inverted_cdf"))

    def by_interval(self, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each row has its event in each interval, and whether it is at risk there.

        As in a life table, a row that is censored in an interval counts only if it got past the middle.
        """
        starts, time, event = np.r_[-np.inf, ends[:-1]], self.time[:, None], self.event[:, None]
        middles = (np.maximum(starts, 0) + ends) / 2
        return event & (starts < time) & (time <= ends), np.where(event, starts < time, middles <= time)


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """It is 0 where the whole is."""
    return np.divide(part, whole, out=np.zeros(np.broadcast(part, whole).shape), where=whole > 0)
