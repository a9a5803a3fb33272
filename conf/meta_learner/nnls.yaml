# Least squares with weights of at least 0 (Breiman)
method: nnls
intercept: false
