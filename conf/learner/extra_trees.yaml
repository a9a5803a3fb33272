# Extremely randomised trees
regression: {_target_: sklearn.ensemble.ExtraTreesRegressor, n_estimators: 100}
classification: {_target_: sklearn.ensemble.ExtraTreesClassifier, n_estimators: 100}
survival:
  _target_: stacklab.learners.estimators.survival.forest.ProportionalForest
  n_estimators: 60
  random_cuts: true
  space: {min_samples_leaf: {low: 3, high: 60, log: true}}
  start:
    - {max_features: 0.7, min_samples_leaf: 4}
    - {max_features: 0.7, min_samples_leaf: 15}
  most_trials: 2
preprocess: ordinal
unit_free: true
fast_path: true
space:
  max_features: {low: 0.1, high: 1.0}
  min_samples_leaf: {low: 1, high: 10, log: true}
start:
  - {max_features: 0.6, min_samples_leaf: 1}
  - {max_features: 1.0, min_samples_leaf: 1}
  - {max_features: 0.6, min_samples_leaf: 4}
margin: 1.0
