"""Estimators of a censored time. As in scikit-survival, `y` is an array of records with an event and a time.

Each has the parameter `horizons`, and `predict` gives the risk of the event by each of them.
"""
