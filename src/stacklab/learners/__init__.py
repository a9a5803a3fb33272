"""Learners: an estimator with its preprocessing and search space, behind one narrow interface."""
