# The parameters in each learner's definition
kind: none
