# A neural network
regression: {_target_: sklearn.neural_network.MLPRegressor}
classification: {_target_: sklearn.neural_network.MLPClassifier}
preprocess: scaled
target_scale: standardized
space:
  alpha: {low: 1.0e-3, high: 10.0, log: true}
