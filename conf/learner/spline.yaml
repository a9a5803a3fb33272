# An additive model: cubic splines of each feature, under an L2 penalty
regression:
  _target_: sklearn.pipeline.Pipeline
  steps:
    - [splines, {_target_: stacklab.learners.estimators.splines.AdditiveSplines}]
    - [model, {_target_: sklearn.linear_model.Ridge}]
  space:
    model__alpha: {low: 1.0e-3, high: 100.0, log: true}
classification:
  _target_: sklearn.pipeline.Pipeline
  steps:
    - [splines, {_target_: stacklab.learners.estimators.splines.AdditiveSplines}]
    - [model, {_target_: sklearn.linear_model.LogisticRegression, max_iter: 300}]
  space:
    model__C: {low: 0.01, high: 30.0, log: true}
preprocess: scaled
unit_free: true
space:
  splines__n_knots: {low: 3, high: 12, log: true}
