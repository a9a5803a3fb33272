# A non-negative regression for each class
method: mlr
