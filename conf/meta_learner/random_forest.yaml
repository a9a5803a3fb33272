# A random forest on the members
regression: {_target_: sklearn.ensemble.RandomForestRegressor}
classification: {_target_: sklearn.ensemble.RandomForestClassifier}
params: {n_estimators: 100, min_samples_leaf: 5, max_features: 0.5}
unit_free: true
