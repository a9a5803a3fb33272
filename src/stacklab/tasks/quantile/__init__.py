"""Predicting conditional quantiles of a number."""
