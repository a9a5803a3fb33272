# A neural network with two hidden layers, dropout and weight decay
regression: {_target_: stacklab.learners.estimators.networks.NetworkRegressor}
classification: {_target_: stacklab.learners.estimators.networks.NetworkClassifier}
survival: {_target_: stacklab.learners.estimators.networks.NetworkClassifier, most_trials: 1}
preprocess: robust
unit_free: true
target_scale: standardized
space:
  dropout: {low: 0.0, high: 0.4}
  weight_decay: {low: 0.03, high: 3.0, log: true}
  whiten: {choices: [null, 0.01]}
start:
  - {dropout: 0.2, weight_decay: 0.5, whiten: null}
  - {dropout: 0.1, weight_decay: 0.5, whiten: 0.01}
