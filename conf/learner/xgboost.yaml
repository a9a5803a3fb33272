# Gradient-boosted trees
regression: &untuned
  _target_: xgboost.XGBRegressor
  n_estimators: 200
  learning_rate: 0.05
  max_depth: 4
  max_bin: 64
  n_jobs: 1
  seed_per_iteration: true # Else models that grow side by side would share their random numbers.
classification:
  <<: *untuned
  _target_: xgboost.XGBClassifier
quantile:
  <<: *untuned
  objective: reg:quantileerror
  quantile_alpha: QUANTILE
  n_estimators: 1000
  early_stopping: 30
  target_scale: standardized
  space: {n_estimators: null, learning_rate: null}
  most_trials: 3
survival:
  <<: *untuned
  _target_: stacklab.learners.estimators.survival.boosting.BoostedCox
  n_estimators: 100
  max_depth: 2
  min_child_weight: 3.0
  start:
    - {n_estimators: 60, learning_rate: 0.08, max_depth: 2, subsample: 0.6, colsample_bynode: 0.4}
    - {n_estimators: 120, learning_rate: 0.08, max_depth: 4, subsample: 0.7, colsample_bynode: 0.6}
  margin: 1.0
  most_trials: 2
preprocess: ordinal
unit_free: true
fast_path: true
space:
  n_estimators: {low: 20, high: 500}
  learning_rate: {low: 0.02, high: 0.3, log: true}
  max_depth: {low: 2, high: 8, log: true}
  subsample: {low: 0.5, high: 1.0}
  colsample_bynode: {low: 0.3, high: 1.0}
start:
  - {learning_rate: 0.07, max_depth: 4, subsample: 0.7, colsample_bynode: 0.4}
  - {learning_rate: 0.07, max_depth: 7, subsample: 0.9, colsample_bynode: 0.9}
margin: 3.0
