# Gradient-boosted symmetric trees, with native categories
regression: &untuned
  _target_: catboost.CatBoostRegressor
  iterations: 1500
  learning_rate: 0.08
  depth: 6
  border_count: 128
classification:
  <<: *untuned
  _target_: catboost.CatBoostClassifier
quantile:
  <<: *untuned
  loss_function: Quantile:alpha=QUANTILE
  target_scale: standardized
  most_trials: 2
preprocess: native
unit_free: true
text_terms: 50
early_stopping: 50
space:
  depth: {low: 3, high: 8}
  l2_leaf_reg: {low: 0.5, high: 20.0, log: true}
start:
  - {depth: 6, l2_leaf_reg: 3.0}
  - {depth: 4, l2_leaf_reg: 3.0}
margin: 1.0
most_trials: 4
