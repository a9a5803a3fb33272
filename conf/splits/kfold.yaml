# Each of n folds is the test set in turn
kind: kfold
n: 10
stratify: true
