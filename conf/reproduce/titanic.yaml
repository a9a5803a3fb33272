source: the usual Kaggle recipe, on Harrell's passenger list
claim: Out-of-fold members beat in-sample ones, and it matters little whether they are refitted or averaged.
sweep:
  refit: []
  fold_average: [test_predictions=fold_average]
  in_sample: [folds=in_sample]
ratios: # "Matters little" is taken as a log loss within a fiftieth.
  - {what: "log loss, kfold / in_sample", runs: [refit], baseline_runs: [in_sample], method: stack_logistic,
     baseline: stack_logistic, metric: test_log_loss, below: 1}
  - {what: "log loss, fold_average / refit", runs: [fold_average], baseline_runs: [refit], method: stack_logistic,
     baseline: stack_logistic, metric: test_log_loss, above: 0.98, below: 1.02}
