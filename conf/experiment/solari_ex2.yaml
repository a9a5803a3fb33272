# @package _global_
# Solari's exercise 2: every tuning trial is a member, blended by a non-negative lasso
defaults:
  - override /data: boston
  - override /splits: solari
  - override /tuning: shared

learners: [linear, knn, svm, random_forest]
tuning: {trials: 10, keep: all}
meta: lasso
