# A penalised linear model on indicators of every category, splines of numbers and n-grams of text
regression:
  _target_: sklearn.linear_model.Ridge
  alpha: 5.0
  solver: sparse_cg
  space:
    alpha: {low: 0.1, high: 300.0, log: true}
  start: [{alpha: 5.0}, {alpha: 30.0}, {alpha: 1.0}]
classification:
  _target_: sklearn.linear_model.LogisticRegression
  C: 0.3
  solver: newton-cg
  tol: 1.0e-3
  space:
    C: {low: 0.01, high: 30.0, log: true}
  start: [{C: 0.3}, {C: 1.5}, {C: 0.06}]
preprocess: sparse
unit_free: true
target_scale: standardized
most_trials: 6
