"""Survival: the risk of an event by each horizon, from times that may be censored."""
