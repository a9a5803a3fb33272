# A neural network with learned embeddings of numbers and categories, after RealMLP
regression: {_target_: stacklab.learners.estimators.periodic_networks.PeriodicNetworkRegressor}
classification: {_target_: stacklab.learners.estimators.periodic_networks.PeriodicNetworkClassifier, learning_rate: 0.02}
preprocess: embedded
unit_free: true
target_scale: standardized
early_stopping: 1
space:
  frequency: {low: 0.03, high: 3.0, log: true}
  dropout: {low: 0.0, high: 0.4}
start:
  - {frequency: 0.2, dropout: 0.15}
  - {frequency: 1.5, dropout: 0.15}
margin: 1.0
most_trials: 2
