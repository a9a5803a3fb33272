# Ridge regression with an intercept
method: penalised
l1_ratio: 0.0
positive: false
alpha: null # chosen on the stacking folds
