# The mean of the target, or the shares of the classes
regression: {_target_: sklearn.dummy.DummyRegressor}
classification: {_target_: sklearn.dummy.DummyClassifier}
preprocess: none
unit_free: true
quantile: {_target_: sklearn.dummy.DummyRegressor, strategy: quantile, quantile: QUANTILE}
