# Weights of at least 0 that lean towards equal shares, or shares by merit; for classes, on the logarithms of the probabilities
method: pool
shrinkage: 8.0
shares: equal
floors: false
