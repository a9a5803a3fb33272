# @package _global_
# The 401(k) example of R's ddml: a cross-fitted stack that predicts assets from all but the plan
defaults:
  - override /data: pension
  - override /splits: kfold
  - override /tuning: none

data: {drop: [p401]}
splits: {n: 10, stratify: false}
learners: [linear, lasso_cv, shallow_forest, deep_forest, short_boosting, long_boosting]
meta: nnls
folds: {k: 3}

learner:
  lasso_cv:
    regression: {_target_: sklearn.linear_model.LassoCV}
  shallow_forest: # As in R's ranger, a split looks at the root of the number of features.
    regression: {_target_: sklearn.ensemble.RandomForestRegressor}
    params: {n_estimators: 250, max_depth: 4, max_features: sqrt, min_samples_split: 5}
    preprocess: ordinal
  deep_forest:
    base: shallow_forest
    params: {max_depth: 12}
  short_boosting:
    regression: {_target_: xgboost.XGBRegressor}
    params: {n_estimators: 100}
    preprocess: ordinal
  long_boosting:
    base: short_boosting
    params: {n_estimators: 300}
