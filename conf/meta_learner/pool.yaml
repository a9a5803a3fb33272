# Weights of at least 0 that lean towards equal shares; for classes, on the logarithms of the probabilities
method: pool
shrinkage: 8.0
