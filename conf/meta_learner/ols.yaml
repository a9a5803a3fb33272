# Least squares with no constraint
method: ols
intercept: false
