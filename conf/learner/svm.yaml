# A support vector machine with an RBF kernel
regression: {_target_: sklearn.svm.SVR}
classification: {_target_: sklearn.svm.SVC}
preprocess: robust
unit_free: true
fast_path: true
target_scale: standardized
space:
  C: {low: 0.01, high: 300.0, log: true}
  gamma: {low: 1.0e-3, high: 1.0, log: true}
start:
  - {C: 3.0, gamma: 0.05}
  - {C: 10.0, gamma: 0.01}
margin: 1.0
large:
  above_rows: 2000
  regression: {_target_: stacklab.learners.estimators.kernels.LeastSquaresSvmRegressor}
  classification: {_target_: stacklab.learners.estimators.kernels.LeastSquaresSvmClassifier}
