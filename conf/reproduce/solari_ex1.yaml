source: Aldo Solari, Data Mining course, Milano-Bicocca, exercise 1
claim: On one split of Boston, a stack of a linear model and a tree beats both.
sweep:
  boston: []
figures:
  # The course publishes the errors. The weights are from the same code, run in R.
  - {what: "test MSE, linear", method: linear, metric: test_mse, expected: 28.83767, within: 1.0e-5}
  - {what: "test MSE, tree", method: tree, metric: test_mse, expected: 24.39206, within: 1.0e-5}
  - {what: "test MSE, stack_ols", method: stack_ols, metric: test_mse, expected: 21.95002, within: 1.0e-5}
  - {what: "test RMSE, stack_ols", method: stack_ols, metric: test_rmse, expected: 4.685084401, within: 1.0e-6}
  - {what: weight of linear, method: stack_ols, weight_of: linear, expected: 0.5354535028, within: 1.0e-6}
  - {what: weight of tree, method: stack_ols, weight_of: tree, expected: 0.4662184982, within: 1.0e-6}
