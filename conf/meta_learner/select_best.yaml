# The member with the best out-of-fold score
method: select_best
