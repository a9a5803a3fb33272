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
survival:
  _target_: sklearn.pipeline.Pipeline
  steps:
    - [splines, {_target_: stacklab.learners.estimators.splines.AdditiveSplines}]
    - [model, {_target_: stacklab.learners.estimators.survival.cox.Cox}]
  space:
    model__alpha: {low: 0.1, high: 300.0, log: true}
  start:
    - {model__alpha: 5.0, splines__n_knots: 5}
    - {model__alpha: 40.0, splines__n_knots: 5}
  margin: 1.0
  most_trials: 5
preprocess: scaled
unit_free: true
space:
  splines__n_knots: {low: 3, high: 12, log: true}
