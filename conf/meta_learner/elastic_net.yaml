# Elastic net with an intercept
method: penalised
l1_ratio: 0.5
positive: false
alpha: null # chosen on the stacking folds
