source: Aldo Solari, Data Mining course, Milano-Bicocca
claim: In sample, least squares gives all the weight to the largest subset. Out of fold, it needs non-negative weights.
sweep:
  in_sample: [folds=in_sample]
  loo: [folds=loo, "meta=[ols,nnls]"]
figures: # Computed in R.
  - {what: "in_sample, ols: weight of subset_13", runs: [in_sample], method: stack_ols, weight_of: subset_13,
     expected: 1, within: 1.0e-6}
  - {what: "in_sample, ols: test RMSE", runs: [in_sample], method: stack_ols, metric: test_rmse,
     expected: 5.3700713363, within: 1.0e-6}
  - {what: "loo, ols: weight of subset_12", runs: [loo], method: stack_ols, weight_of: subset_12,
     expected: -27.5611254247, within: 1.0e-5}
  - {what: "loo, ols: test RMSE", runs: [loo], method: stack_ols, metric: test_rmse,
     expected: 6.0239310306, within: 1.0e-6}
  - {what: "loo, nnls: weight of subset_11", runs: [loo], method: stack_nnls, weight_of: subset_11,
     expected: 0.63255234619, within: 1.0e-5}
  - {what: "loo, nnls: test RMSE", runs: [loo], method: stack_nnls, metric: test_rmse,
     expected: 5.3958085601, within: 1.0e-6}
