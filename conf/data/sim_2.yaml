# Simulated cubic of one feature (regression)
simulation: sim_2
n_train: 100
n_test: 10000
