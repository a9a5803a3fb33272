# nnls, rescaled to sum to 1
method: super_learner
