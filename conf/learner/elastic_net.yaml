# Linear or logistic regression with both penalties
base: lasso
regression: {_target_: sklearn.linear_model.ElasticNet}
classification: {l1_ratio: 0.5}
space:
  l1_ratio: {low: 0.05, high: 0.95}
