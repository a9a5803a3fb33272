# The best weights that are at least 0 and sum to 1
method: simplex
