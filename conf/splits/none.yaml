# No test rows, as for a model in one step. The run has only cv_ scores
kind: none
