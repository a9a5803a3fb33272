# @package _global_
# Kennedy's Guide to SuperLearner: the mean, a logistic lasso and a forest, on 150 of Boston's tracts
defaults:
  - override /data: boston_above_22
  - override /splits: file

splits: {path: "builtin:boston_above_22"}
learners: [mean, lasso, forest]
meta: super_learner
folds: {k: 10}
tuning: {trials: 10, inner_folds: 5}

learner:
  forest: # As R's randomForest is set there.
    classification: {_target_: sklearn.ensemble.RandomForestClassifier, n_estimators: 1000}
    preprocess: ordinal
