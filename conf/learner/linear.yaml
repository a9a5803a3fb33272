# Least squares, or logistic regression with next to no penalty
regression: {_target_: sklearn.linear_model.LinearRegression}
classification: {_target_: sklearn.linear_model.LogisticRegression, C: 10000.0, max_iter: 1000}
preprocess: scaled
unit_free: true
quantile:
  _target_: sklearn.linear_model.QuantileRegressor
  quantile: QUANTILE
  alpha: 0.0
  solver: highs-ipm
  target_scale: standardized
  most_rows: 10000
