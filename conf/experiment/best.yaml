# @package _global_
# The most accurate recipe, for any table: learners that err differently, pooled
defaults:
  - override /tuning: shared

learners:
  - boosting
  - deep_boosting
  - extra_trees
  - gaussian_process
  - laplacian_process
  - whitened_process
  - mlp
  - whitened_mlp
  - scaled_mlp
  - svm
  - ridge
  - spline
meta: pool
folds: {k: 8}
test_predictions: fold_average

# On a few hundred rows, a search mostly finds noise. So most learners keep settings that did well on many tables.
learner:
  boosting:
    base: xgboost
    preprocess: target
    target_scale: unskewed
    params: {learning_rate: 0.06, max_depth: 4, subsample: 0.7, colsample_bynode: 0.3}
    space: {n_estimators: {high: 1500}}
  deep_boosting:
    base: xgboost
    preprocess: one_hot
    target_scale: unskewed
    params: {learning_rate: 0.06, max_depth: 6, subsample: 0.7, colsample_bynode: 0.2}
    space: {n_estimators: {high: 1000}}
  extra_trees:
    preprocess: target
    calibrate: true
    params: {n_estimators: 30, max_features: 0.7, min_samples_leaf: 1}
  gaussian_process:
    target_scale: unskewed
    params: {kernel: matern}
  laplacian_process:
    base: gaussian_process
    target_scale: as_is
    params: {kernel: laplacian, spread: 0.7}
  whitened_process:
    base: gaussian_process
    preprocess: scaled
    target_scale: as_is
    params: {whiten: 1.0e-4, spread: 2.0}
  mlp:
    params: {dropout: 0.2, weight_decay: 0.5, whiten: null}
  whitened_mlp:
    base: mlp
    params: {dropout: 0.1, whiten: 0.01}
  scaled_mlp:
    base: mlp
    preprocess: scaled
    target_scale: unskewed
    params: {dropout: 0.1, weight_decay: 1.0}
  svm:
    most_trials: 2
  ridge:
    target_scale: unskewed
    most_trials: 6
  spline:
    preprocess: robust
    target_scale: unskewed
    params: {splines__n_knots: 5}
    most_trials: 2
    regression: {start: [{model__alpha: 1.0}, {model__alpha: 20.0}]}
    classification: {start: [{model__C: 1.0}, {model__C: 0.1}]}

  # For large tables, and for categories. Boosting stops early on its fold, and `worth` is a learner's share of a budget.
  lightgbm:
    params: {n_estimators: 4000, learning_rate: 0.04, num_leaves: 31, min_child_samples: 10, colsample_bytree: 0.5, extra_trees: false}
    early_stopping: 60
  ordinal_lightgbm:
    base: lightgbm
    preprocess: ordinal
    worth: 2
  crossed_lightgbm:
    base: lightgbm
    preprocess: crossed
    params: {num_leaves: 39, min_child_samples: 3, colsample_bytree: 0.45, extra_trees: true}
    worth: 3
  catboost:
    params: {iterations: 2000, learning_rate: 0.1, depth: 6, l2_leaf_reg: 3.0, max_ctr_complexity: 1, one_hot_max_size: 10}
    worth: 2
  ordinal_catboost:
    base: catboost
    preprocess: ordinal
    params: {iterations: 3000, learning_rate: 0.07, depth: 7}
    worth: 2
  sparse_linear:
    most_trials: 2
    most_rows: 200000

by_shape:
  - has: categories
    set:
      learners: [boosting, deep_boosting, extra_trees, gaussian_process, laplacian_process, whitened_process, mlp, whitened_mlp, scaled_mlp, svm, ridge, spline, catboost]
  - above_rows: 4000
    set:
      learners: [sparse_linear, mlp, gaussian_process, ordinal_lightgbm, crossed_lightgbm, ordinal_catboost]
      folds: {k: 5}
      learner: {gaussian_process: {most_rows: 20000}}
  - above_rows: 4000
    has: categories
    set:
      learners: [sparse_linear, mlp, gaussian_process, ordinal_lightgbm, crossed_lightgbm, ordinal_catboost, lightgbm, catboost]
  # A tenth of so many rows is enough to weigh the members on, and one long fit beats five short ones.
  - above_rows: 300000
    set:
      folds: {kind: holdout, test_size: 0.1}
  - task: quantile
    set:
      learners: [linear, random_forest, lightgbm, catboost]
      meta: simplex
