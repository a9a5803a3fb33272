# @package _global_
# The Kaggle recipe on Titanic: XGBoost, SVM and neighbours under logistic regression
defaults:
  - override /data: titanic
  - override /tuning: none

learners: [xgboost, svm, knn]
meta: logistic
