# @package _global_
# Solari's exercise 1: a linear model and a tree on Boston, leave-one-out, least squares
defaults:
  - override /data: boston
  - override /splits: solari
  - override /folds: loo
  - override /tuning: none

learners: [linear, tree]
meta: ols
