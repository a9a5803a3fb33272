# Simulated slow sine of one feature (regression)
simulation: sim_3
n_train: 100
n_test: 10000
