# New draws of a simulation
kind: fresh
n: 10
