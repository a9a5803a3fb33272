# The defaults of a run. Every file in learner/ and meta_learner/ is added under that key, by its name.
defaults:
  - _self_
  - splits: random
  - folds: kfold
  - tuning: nested
  - executor: local
  - data: boston # Last, so that a dataset can bring its splits.
  - experiment@_global_: null

learners: [ridge, knn, svm, random_forest, xgboost]
portfolio: [] # what the word `portfolio` in learners stands for
layers: []
meta: null # nnls for regression, greedy for classification, simplex for quantiles and survival
member_output: proba
test_predictions: refit
passthrough: false
meta_sees: top
metric: null # rmse for regression, log_loss for classification, pinball for quantiles, brier for survival
extra_metrics: []
threshold: null # the likeliest class
costs: null
importance: false

budget: null # seconds
amounts: null # what a budget settled on
by_shape: []

seed: 0
n_jobs: null # all cores
cache: true

name: null # made from the overrides
output: null
tracking:
  uri: null # MLFLOW_TRACKING_URI, or else mlruns in the working folder
  experiment: null # MLFLOW_EXPERIMENT_NAME, or else stacklab
