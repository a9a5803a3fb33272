# A random forest
regression: {_target_: sklearn.ensemble.RandomForestRegressor, n_estimators: 100}
classification: {_target_: sklearn.ensemble.RandomForestClassifier, n_estimators: 100}
quantile:
  _target_: stacklab.learners.estimators.quantile_forest.RandomForestQuantiles
  quantiles: QUANTILES
  n_estimators: 60
  space: {min_samples_leaf: {low: 2, high: 100, log: true}}
  start:
    - {max_features: 0.7, min_samples_leaf: 10}
    - {max_features: 0.7, min_samples_leaf: 3}
    - {max_features: 0.7, min_samples_leaf: 40}
  margin: 0.0
  most_trials: 3
survival:
  _target_: stacklab.learners.estimators.survival.forest.SurvivalForest
  n_estimators: 60
  space: {min_samples_leaf: {low: 3, high: 60, log: true}}
  start:
    - {max_features: 0.4, min_samples_leaf: 10}
    - {max_features: 0.8, min_samples_leaf: 25}
  most_trials: 2
preprocess: ordinal
unit_free: true
fast_path: true
space:
  max_features: {low: 0.1, high: 1.0}
  min_samples_leaf: {low: 1, high: 10, log: true}
start:
  - {max_features: 0.4, min_samples_leaf: 1}
  - {max_features: 1.0, min_samples_leaf: 1}
  - {max_features: 0.7, min_samples_leaf: 5}
margin: 1.0
