# @package _global_
# The example of Stata's pystacked: five untuned learners on California's houses, with weights that sum to 1
defaults:
  - override /data: california
  - override /splits: file
  - override /tuning: none

splits: {path: "builtin:california"}
learners: [linear, lasso_cv, quadratic_lasso, forest, boosting]
meta: simplex
test_predictions: fold_average # The published figures are weights, which need no refit.

learner:
  lasso_cv:
    regression: {_target_: sklearn.linear_model.LassoCV}
  quadratic_lasso:
    regression:
      _target_: sklearn.pipeline.make_pipeline
      _args_:
        - {_target_: sklearn.preprocessing.PolynomialFeatures, include_bias: false}
        - {_target_: sklearn.preprocessing.StandardScaler}
        - {_target_: sklearn.linear_model.LassoCV}
    preprocess: ordinal
  forest:
    regression: {_target_: sklearn.ensemble.RandomForestRegressor}
    preprocess: ordinal
  boosting:
    regression: {_target_: sklearn.ensemble.GradientBoostingRegressor, n_estimators: 1000, learning_rate: 0.01}
    preprocess: ordinal
