# Forward selection with replacement on the run's metric (Caruana)
method: greedy
steps: 100
