"""Optuna studies over a learner's search space."""
