# The mean of the target, the shares of the classes, or Kaplan-Meier's risks
regression: {_target_: sklearn.dummy.DummyRegressor}
classification: {_target_: sklearn.dummy.DummyClassifier}
preprocess: none
unit_free: true
quantile: {_target_: sklearn.dummy.DummyRegressor, strategy: quantile, quantile: QUANTILE}
survival: {_target_: stacklab.learners.estimators.survival.cox.KaplanMeier}
