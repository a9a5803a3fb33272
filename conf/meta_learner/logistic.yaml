# Logistic regression on the class probabilities
method: logistic
penalty: l2
C: null # chosen on the stacking folds
