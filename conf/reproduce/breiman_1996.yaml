source: Breiman 1996
claim: Non-negative least squares over the subtrees of one tree beats the subtree that cross-validation picks.
sweep:
  boston: [data=boston]
  ozone: [data=ozone]
ratios:
  - {what: "boston: MSE, stack / best subtree", runs: [boston], method: stack_nnls, baseline: select_best,
     metric: test_mse, below: 1}
  - {what: "ozone: MSE, stack / best subtree", runs: [ozone], method: stack_nnls, baseline: select_best,
     metric: test_mse, below: 1}
