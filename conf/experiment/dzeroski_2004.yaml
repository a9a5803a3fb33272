# @package _global_
# Džeroski and Ženko 2004: a tree, neighbours and naive Bayes under model trees and under mlr
defaults:
  - override /data: vehicle
  - override /tuning: none

data: {copies: apart} # The paper treats every row as independent.
learners: [tree, knn, naive_bayes]
meta: [model_tree, mlr]
metric: accuracy
folds: {k: 10}
