# Kernel ridge regression with an RBF or a Laplacian kernel
regression: {_target_: stacklab.learners.estimators.kernels.KernelRidgeRegressor}
classification: {_target_: stacklab.learners.estimators.kernels.KernelRidgeClassifier}
preprocess: scaled
unit_free: true
space:
  kernel: {choices: [rbf, laplacian]}
  alpha: {low: 1.0e-6, high: 10.0, log: true}
  gamma: {low: 0.01, high: 10.0, log: true}
start:
  - {kernel: rbf, alpha: 0.1, gamma: 0.7}
  - {kernel: laplacian, alpha: 0.03, gamma: 0.5}
  - {kernel: rbf, alpha: 1.0e-3, gamma: 0.05}
large:
  above_rows: 4000
  regression: {_target_: stacklab.learners.estimators.kernels.KernelRidgeRegressor, landmarks: 1000}
  classification: {_target_: stacklab.learners.estimators.kernels.KernelRidgeClassifier, landmarks: 1000}
