"""Turns a table with gaps and text into what an estimator takes. Everything is learned from a fit's own rows.

`step.py` has the interface, `steps/` has a file for each step, and `recipes.py` has the named lists of steps.
The steps work on arrays, because a ColumnTransformer would cost ten times as much as fitting the quicker learners.
"""
