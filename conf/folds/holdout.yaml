# Members are fitted on one part and predict the other (blending)
kind: holdout
test_size: 0.3
