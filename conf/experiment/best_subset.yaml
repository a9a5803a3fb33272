# @package _global_
# Solari's best subsets of Boston: 13 nested linear models under least squares
defaults:
  - override /data: boston
  - override /splits: solari
  - override /folds: loo
  - override /tuning: none

learners: [subset]
meta: ols
