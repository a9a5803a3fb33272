# Linear or logistic regression with an L1 penalty
regression:
  _target_: sklearn.linear_model.Lasso
  alpha: 0.01
  space:
    alpha: {low: 1.0e-4, high: 1.0, log: true}
classification:
  _target_: sklearn.linear_model.LogisticRegression
  solver: saga
  l1_ratio: 1.0
  tol: 1.0e-3
  max_iter: 300
  space:
    C: {low: 0.01, high: 100.0, log: true}
preprocess: scaled
unit_free: true
target_scale: standardized
