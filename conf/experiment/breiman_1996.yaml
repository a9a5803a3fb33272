# @package _global_
# Breiman 1996: non-negative least squares over the pruned subtrees of one tree
defaults:
  - override /tuning: none

learners: [subtrees]
meta: nnls
splits: {n: 20}
folds: {k: 10}
