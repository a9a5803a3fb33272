# Gradient-boosted trees, grown leaf by leaf, with native categories
regression: &untuned
  _target_: lightgbm.LGBMRegressor
  n_estimators: 2000
  learning_rate: 0.05
  num_leaves: 24
  min_child_samples: 10
  colsample_bytree: 0.7
  subsample: 0.8
  subsample_freq: 1
classification:
  <<: *untuned
  _target_: lightgbm.LGBMClassifier
quantile:
  <<: *untuned
  objective: quantile
  alpha: QUANTILE
  learning_rate: 0.08
  target_scale: standardized
  most_trials: 3
survival:
  <<: *untuned
  _target_: lightgbm.LGBMClassifier
  learning_rate: 0.08
  start:
    - {num_leaves: 5, min_child_samples: 10, colsample_bytree: 0.7, extra_trees: true}
    - {num_leaves: 16, min_child_samples: 30, colsample_bytree: 0.7, extra_trees: false}
  most_trials: 2
preprocess: native
unit_free: true
text_terms: 200
early_stopping: 40
space:
  num_leaves: {low: 4, high: 128, log: true}
  min_child_samples: {low: 2, high: 60, log: true}
  colsample_bytree: {low: 0.3, high: 1.0}
  extra_trees: {choices: [false, true]}
start:
  - {num_leaves: 24, min_child_samples: 10, colsample_bytree: 0.7, extra_trees: false}
  - {num_leaves: 39, min_child_samples: 3, colsample_bytree: 0.5, extra_trees: true}
  - {num_leaves: 6, min_child_samples: 10, colsample_bytree: 0.5, extra_trees: false}
margin: 1.0
