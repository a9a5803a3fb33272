# @package _global_
# The most accurate recipe, for any table: learners that err differently, pooled
defaults:
  - override /tuning: shared

learners: [portfolio]
meta: pool
meta_learner: {pool: {shares: merit, shrinkage: 16.0, floors: true}}
folds: {k: 8}
test_predictions: fold_average

# On a few hundred rows, a search mostly finds noise, and on many it is dear. So most members have fixed settings.
learner:
  # Boosting on the table's own columns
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
  lightgbm:
    params: {n_estimators: 4000, learning_rate: 0.04, num_leaves: 31, min_child_samples: 10, colsample_bytree: 0.5, extra_trees: false}
    early_stopping: 60
  ordinal_lightgbm:
    base: lightgbm
    preprocess: ordinal
  shallow_lightgbm:
    base: lightgbm
    preprocess: target
    params: {learning_rate: 0.08, num_leaves: 5, min_child_samples: 5, extra_trees: true}
  deep_lightgbm:
    base: lightgbm
    preprocess: target
    target_scale: unskewed
    params: {num_leaves: 127, min_child_samples: 3, colsample_bytree: 0.4}
  random_lightgbm:
    base: lightgbm
    preprocess: ordinal
    target_scale: unskewed
    params: {learning_rate: 0.07, num_leaves: 63, min_child_samples: 2, colsample_bytree: 0.8, extra_trees: true}
  linear_lightgbm:
    base: lightgbm
    preprocess: robust
    params: {learning_rate: 0.07, num_leaves: 12, extra_trees: true, linear_tree: true, linear_lambda: 1.0}
  catboost:
    params: {iterations: 2000, learning_rate: 0.1, depth: 6, l2_leaf_reg: 3.0, max_ctr_complexity: 1, one_hot_max_size: 10}
  ordinal_catboost:
    base: catboost
    preprocess: ordinal
    params: {iterations: 3000, learning_rate: 0.07, depth: 7}
  shallow_catboost:
    base: catboost
    preprocess: target
    target_scale: unskewed
    params: {iterations: 3000, depth: 4, rsm: 0.5}
  paired_catboost:
    base: catboost
    params: {depth: 7, max_ctr_complexity: 2, one_hot_max_size: 4}

  # Boosting on engineered features
  crossed_lightgbm:
    base: lightgbm
    preprocess: crossed
    params: {num_leaves: 39, min_child_samples: 3, colsample_bytree: 0.45, extra_trees: true}
  engineered_lightgbm:
    base: lightgbm
    preprocess: [arithmetic, group_ratios, subset_means, native]
    params: {learning_rate: 0.05, num_leaves: 8, min_child_samples: 5, colsample_bytree: 0.3, extra_trees: true, max_bin: 63}
  deep_engineered_lightgbm:
    base: lightgbm
    preprocess: [{arithmetic: {count: 80}}, {group_ratios: {count: 30}}, {subset_means: {tries: 4}}, target]
    target_scale: unskewed
    params: {learning_rate: 0.05, num_leaves: 48, min_child_samples: 3, colsample_bytree: 0.3, extra_trees: true, max_bin: 127}
  arithmetic_lightgbm:
    base: lightgbm
    preprocess: [{arithmetic: {count: 100}}, {group_ratios: {count: 30}}, ordinal]
    target_scale: unskewed
    params: {learning_rate: 0.06, num_leaves: 20, min_child_samples: 3, colsample_bytree: 0.4, extra_trees: true, max_bin: 127}
  subset_lightgbm:
    base: lightgbm
    preprocess: [{subset_means: {count: 40, tries: 4}}, ordinal]
    params: {learning_rate: 0.05, num_leaves: 20, colsample_bytree: 0.25}
  engineered_catboost:
    base: catboost
    preprocess: [{arithmetic: {count: 60}}, {group_ratios: {count: 20}}, {subset_means: {count: 20, tries: 4}}, target]
    params: {learning_rate: 0.07, rsm: 0.2, border_count: 64}

  # Forests. A tree grows with its rows, so they take few enough for the model to stay small.
  extra_trees:
    preprocess: target
    calibrate: true
    params: {n_estimators: 30, max_features: 0.7, min_samples_leaf: 1}
    most_rows: 30000
  engineered_trees:
    base: extra_trees
    preprocess: [{arithmetic: {count: 60}}, {subset_means: {count: 20}}, target]
    params: {n_estimators: 50, max_features: 0.2, min_samples_leaf: 2}
  forest:
    base: random_forest
    preprocess: target
    params: {n_estimators: 50, max_features: 0.3, min_samples_leaf: 3}
    most_rows: 30000

  # Networks
  periodic_mlp:
    params: {steps: 400, frequency: 0.2, dropout: 0.15}
  small_periodic_mlp:
    base: periodic_mlp
    target_scale: unskewed
    params: {width: 64, depth: 2, steps: 300, frequency: 0.07, dropout: 0.2}
  fine_periodic_mlp:
    base: periodic_mlp
    params: {steps: 600, frequency: 1.5}
  long_periodic_mlp:
    base: periodic_mlp
    target_scale: unskewed
    params: {width: 192, steps: 1200, frequency: 0.4, dropout: 0.1}
  engineered_mlp:
    base: periodic_mlp
    preprocess: [{group_ratios: {count: 10}}, {subset_means: {count: 16, tries: 4}}, embedded]
    params: {width: 96, steps: 300, frequency: 0.1}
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

  # Kernels and neighbours
  gaussian_process:
    target_scale: unskewed
    params: {kernel: matern}
    most_rows: 20000
  laplacian_process:
    base: gaussian_process
    target_scale: as_is
    params: {kernel: laplacian, spread: 0.7}
  whitened_process:
    base: gaussian_process
    preprocess: scaled
    target_scale: as_is
    params: {whiten: 1.0e-4, spread: 2.0}
  svm:
    most_trials: 2
    most_rows: 20000
  neighbours:
    base: knn
    params: {n_neighbors: 20, weights: distance}
    most_rows: 20000

  # Linear and additive models
  ridge:
    target_scale: unskewed
    most_trials: 6
    most_rows: 200000
    # With many indicators and a weak penalty, a logistic regression would take longer than any booster.
    classification: {max_iter: 60, most_trials: 3, most_rows: 30000, start: [{C: 0.3}, {C: 0.03}, {C: 5.0}]}
  spline:
    preprocess: robust
    target_scale: unskewed
    params: {splines__n_knots: 5}
    most_trials: 2
    most_rows: 50000
    regression: {start: [{model__alpha: 1.0}, {model__alpha: 20.0}]}
    classification: {start: [{model__C: 1.0}, {model__C: 0.1}]}
  sparse_linear:
    most_trials: 2
    most_rows: 200000
  engineered_ridge:
    base: ridge
    preprocess: [{arithmetic: {count: 100}}, {group_ratios: {count: 20}}, {subset_means: {count: 20, tries: 4}}, robust]
    most_trials: 2
    most_rows: 50000
    regression: {start: [{alpha: 30.0}, {alpha: 1.0}]}
    classification: {most_trials: 2, start: [{C: 0.02}, {C: 0.3}]}

by_shape:
  - above_rows: 8000
    set:
      folds: {k: 6}
  # A tenth of so many rows is enough to weigh the members on, and one long fit beats five short ones.
  - above_rows: 300000
    set:
      folds: {kind: holdout, test_size: 0.1}
  - task: quantile
    set:
      learners: [linear, random_forest, lightgbm, catboost]
      meta: simplex
  - task: survival
    set:
      portfolio:
        - rows: 1000
          order:
            [cox, proportional_forest, spline_cox, shallow_lightgbm, boosted_cox, robust_cox, proportional_trees,
             survival_forest, small_periodic_mlp, engineered_lightgbm, sparse_linear, boosted_stumps]
      meta_learner: {pool: {shrinkage: 64.0}}
      learner:
        robust_cox: {base: cox, preprocess: robust, most_trials: 2}
        spline_cox: {base: spline, params: {splines__n_knots: 4}, most_trials: 2}
        survival_forest: {base: random_forest, params: {max_features: 0.35, min_samples_leaf: 10}}
        proportional_forest: {base: extra_trees, params: {n_estimators: 60, max_features: 0.35, min_samples_leaf: 6, random_cuts: false}}
        proportional_trees: {base: extra_trees, preprocess: robust, params: {n_estimators: 60, max_features: 0.7, min_samples_leaf: 4}}
        boosted_cox:
          base: xgboost
          params: {n_estimators: 120, learning_rate: 0.05, max_depth: 3, subsample: 0.5, colsample_bynode: 0.3}
        boosted_stumps:
          base: xgboost
          params: {n_estimators: 150, learning_rate: 0.1, max_depth: 1, subsample: 0.5, colsample_bynode: 0.5}

# For tables of these sizes, the most useful members for their cost come first. `python -m benchmarks.portfolio` writes this.
portfolio:
  - rows: 200
    order:
      [gaussian_process, ridge, boosting, engineered_ridge, svm, engineered_lightgbm, sparse_linear, whitened_process,
       extra_trees, long_periodic_mlp, laplacian_process, whitened_mlp, neighbours, spline, engineered_trees,
       small_periodic_mlp, crossed_lightgbm, scaled_mlp, subset_lightgbm, fine_periodic_mlp, engineered_mlp,
       ordinal_catboost, periodic_mlp, forest, mlp, random_lightgbm, ordinal_lightgbm, shallow_catboost,
       deep_engineered_lightgbm, arithmetic_lightgbm, shallow_lightgbm, engineered_catboost, deep_lightgbm, catboost,
       paired_catboost, lightgbm, linear_lightgbm, deep_boosting]
  - rows: 1500
    order:
      [engineered_lightgbm, ridge, gaussian_process, sparse_linear, extra_trees, fine_periodic_mlp, svm,
       engineered_ridge, laplacian_process, long_periodic_mlp, whitened_mlp, subset_lightgbm, spline, engineered_trees,
       scaled_mlp, crossed_lightgbm, whitened_process, catboost, small_periodic_mlp, neighbours, engineered_mlp,
       boosting, periodic_mlp, forest, shallow_catboost, lightgbm, deep_engineered_lightgbm, mlp, ordinal_catboost,
       arithmetic_lightgbm, random_lightgbm, engineered_catboost, shallow_lightgbm, deep_lightgbm, ordinal_lightgbm,
       linear_lightgbm, paired_catboost, deep_boosting]
  - rows: 8000
    order:
      [engineered_lightgbm, periodic_mlp, gaussian_process, fine_periodic_mlp, subset_lightgbm, ridge,
       long_periodic_mlp, laplacian_process, engineered_trees, crossed_lightgbm, sparse_linear, engineered_mlp,
       catboost, whitened_mlp, boosting, engineered_ridge, small_periodic_mlp, deep_engineered_lightgbm,
       shallow_catboost, lightgbm, scaled_mlp, shallow_lightgbm, arithmetic_lightgbm, whitened_process, extra_trees,
       engineered_catboost, random_lightgbm, svm, spline, forest, deep_lightgbm, neighbours, mlp, paired_catboost,
       linear_lightgbm, ordinal_lightgbm, deep_boosting, ordinal_catboost]
  - rows: 40000
    order:
      [engineered_lightgbm, lightgbm, periodic_mlp, fine_periodic_mlp, gaussian_process, subset_lightgbm,
       long_periodic_mlp, ridge, laplacian_process, engineered_trees, crossed_lightgbm, engineered_mlp, sparse_linear,
       scaled_mlp, deep_engineered_lightgbm, catboost, whitened_mlp, shallow_catboost, engineered_ridge,
       small_periodic_mlp, boosting, arithmetic_lightgbm, engineered_catboost, svm, extra_trees, shallow_lightgbm,
       whitened_process, spline, random_lightgbm, forest, deep_lightgbm, neighbours, paired_catboost, mlp,
       ordinal_lightgbm, linear_lightgbm, deep_boosting, ordinal_catboost]
