source: Ahrens, Hansen and Schaffer 2023, pystacked, Stata Journal
claim: On California's houses, the forest and boosting take all the weight.
sweep:
  california: []
figures: # Folds and forests differ between programs.
  - {what: weight of linear, method: stack_simplex, weight_of: linear, expected: 0, within: 0.04}
  - {what: weight of lasso_cv, method: stack_simplex, weight_of: lasso_cv, expected: 0, within: 0.04}
  - {what: weight of quadratic_lasso, method: stack_simplex, weight_of: quadratic_lasso, expected: 0, within: 0.04}
  - {what: weight of forest, method: stack_simplex, weight_of: forest, expected: 0.838, within: 0.04}
  - {what: weight of boosting, method: stack_simplex, weight_of: boosting, expected: 0.162, within: 0.04}
