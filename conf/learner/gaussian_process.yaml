# A Gaussian process that learns how much each feature matters
regression: {_target_: stacklab.learners.estimators.gaussian_process.GaussianProcessRegressor}
classification: {_target_: stacklab.learners.estimators.gaussian_process.GaussianProcessClassifier}
preprocess: robust
unit_free: true
space:
  kernel: {choices: [matern, laplacian]}
start:
  - {kernel: matern}
  - {kernel: laplacian}
most_trials: 2
large:
  above_rows: 4000
  regression: {_target_: stacklab.learners.estimators.gaussian_process.GaussianProcessRegressor, landmarks: 1500}
  classification: {_target_: stacklab.learners.estimators.gaussian_process.GaussianProcessClassifier, landmarks: 1500}
