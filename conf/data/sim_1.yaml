# Simulated step function of one feature (regression)
simulation: sim_1
n_train: 100
n_test: 10000
