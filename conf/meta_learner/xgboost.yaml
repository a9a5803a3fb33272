# Shallow boosted trees on the members
regression: {_target_: xgboost.XGBRegressor}
classification: {_target_: xgboost.XGBClassifier}
params: {n_estimators: 100, learning_rate: 0.05, max_depth: 2, subsample: 0.8, max_bin: 64, n_jobs: 1}
unit_free: true
