# Non-negative lasso with an intercept, as in R's stacks
method: penalised
l1_ratio: 1.0
positive: true
alpha: null # chosen on the stacking folds
