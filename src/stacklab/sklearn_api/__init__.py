"""Stacks and tuning as scikit-learn estimators."""
