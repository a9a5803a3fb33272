source: Džeroski and Ženko 2004
claim: Across datasets, stacking with mlr is about as good as selecting the best, and with model trees it is better.
sweep:
  sonar: [data=sonar]
  glass: [data=glass]
  vehicle: [data=vehicle]
  titanic: [data=titanic]
ratios: # "About as good" is taken as an error rate within a twentieth.
  - {what: "errors, mlr / select_best", method: stack_mlr, baseline: select_best, metric: test_accuracy,
     above: 0.95, below: 1.05}
  - {what: "errors, model_tree / select_best", method: stack_model_tree, baseline: select_best, metric: test_accuracy,
     below: 1}
  - {what: "errors, model_tree / mlr", method: stack_model_tree, baseline: stack_mlr, metric: test_accuracy, below: 1}
