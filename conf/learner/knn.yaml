# Nearest neighbours
regression: {_target_: sklearn.neighbors.KNeighborsRegressor}
classification: {_target_: sklearn.neighbors.KNeighborsClassifier}
preprocess: robust
unit_free: true
fast_path: true
space:
  n_neighbors: {low: 1, high: 50, log: true}
  weights: {choices: [uniform, distance]}
