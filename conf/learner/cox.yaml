# Cox's proportional hazards with a ridge penalty. Survival only
survival: {_target_: stacklab.learners.estimators.survival.cox.Cox}
preprocess: scaled
unit_free: true
space:
  alpha: {low: 0.01, high: 1000.0, log: true}
start:
  - {alpha: 3.0}
  - {alpha: 40.0}
margin: 1.0
most_trials: 8
