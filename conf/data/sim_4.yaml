# Simulated function that is flat, then a fast sine (regression)
simulation: sim_4
n_train: 100
n_test: 10000
