"""Predicting a class, as a probability for each."""
