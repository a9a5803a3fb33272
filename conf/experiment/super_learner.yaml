# @package _global_
# Polley and van der Laan 2010: the super learner on simulated curves
defaults:
  - override /data: sim_1
  - override /splits: fresh
  - override /tuning: shared

learners: [linear, spline, knn, svm, tree, random_forest]
meta: super_learner
metric: r2
tuning: {trials: 10}
folds: {k: 10}
learner:
  # With one feature, a curve can turn much faster than the usual ranges allow for.
  spline: {space: {splines__n_knots: {high: 40}}}
  svm: {space: {gamma: {high: 300.0}}}
  random_forest: {params: {max_features: 1.0, min_samples_leaf: 2}}
