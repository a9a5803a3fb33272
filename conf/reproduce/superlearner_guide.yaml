source: Chris Kennedy, Guide to SuperLearner, in the R package
claim: The forest has the least cross-validated error, and takes most of the weight.
sweep:
  boston: []
figures: # Our Brier score sums over both classes, so it is twice the guide's squared error.
  - {what: "cv squared error, mean", method: mean, metric: cv_brier, scale: 0.5, expected: 0.238, within: 0.015}
  - {what: "cv squared error, lasso", method: lasso, metric: cv_brier, scale: 0.5, expected: 0.089, within: 0.015}
  - {what: "cv squared error, forest", method: forest, metric: cv_brier, scale: 0.5, expected: 0.072, within: 0.015}
  - {what: weight of forest, method: stack_super_learner, weight_of: forest, expected: 0.938, at_least: 0.7}
  - {what: test AUC, method: stack_super_learner, metric: test_roc_auc, expected: 0.9445, within: 0.01}
