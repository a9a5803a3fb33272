# Linear or logistic regression with an L2 penalty
regression:
  _target_: sklearn.linear_model.Ridge
  space:
    alpha: {low: 1.0e-4, high: 1000.0, log: true}
classification:
  _target_: sklearn.linear_model.LogisticRegression
  max_iter: 500
  space:
    C: {low: 1.0e-3, high: 1000.0, log: true}
preprocess: scaled
unit_free: true
fast_path: true
