source: Aldo Solari, Data Mining course, Milano-Bicocca, exercise 2
claim: A non-negative lasso over the tuning trials of four learners does as well as R's stacks.
sweep:
  seed_0: [seed=0]
  seed_1: [seed=1]
  seed_2: [seed=2]
figures:
  # R's stacks 1.1.1 scored 3.787, 3.804 and 3.840. Its folds and trials are not ours, so the limit is a little wider.
  - {what: "test RMSE, mean of 3 seeds", method: stack_lasso, metric: test_rmse, expected: 3.81, at_most: 3.85}
