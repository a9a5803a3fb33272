# One tree; untuned, it has the defaults of R's rpart
regression: {_target_: stacklab.learners.estimators.trees.RpartRegressor}
classification: {_target_: stacklab.learners.estimators.trees.RpartClassifier}
preprocess: ordinal
unit_free: true
space:
  cp: {low: 1.0e-4, high: 0.1, log: true}
  min_samples_leaf: {low: 2, high: 30, log: true}
