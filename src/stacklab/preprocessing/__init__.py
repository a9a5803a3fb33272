"""From a table with gaps and text to what an estimator takes, learned from the fitting rows alone."""
