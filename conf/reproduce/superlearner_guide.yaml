source: Chris Kennedy, Guide to SuperLearner, in the R package
claim: The forest has the least cross-validated error, and takes most of the weight.
sweep: # On 150 rows the weights swing with the folds, so each figure is a mean over seeds.
  seed_0: [seed=0]
  seed_1: [seed=1]
  seed_2: [seed=2]
  seed_3: [seed=3]
  seed_4: [seed=4]
  seed_5: [seed=5]
  seed_6: [seed=6]
  seed_7: [seed=7]
figures: # Our Brier score sums over both classes, so it is twice the guide's squared error.
  - {what: "cv squared error, mean", method: mean, metric: cv_brier, scale: 0.5, expected: 0.238, within: 0.015}
  - {what: "cv squared error, lasso", method: lasso, metric: cv_brier, scale: 0.5, expected: 0.089, within: 0.015}
  - {what: "cv squared error, forest", method: forest, metric: cv_brier, scale: 0.5, expected: 0.072, within: 0.015}
  - {what: weight of forest, method: stack_super_learner, weight_of: forest, expected: 0.938, at_least: 0.7}
  - {what: test AUC, method: stack_super_learner, metric: test_roc_auc, expected: 0.9445, within: 0.01}
