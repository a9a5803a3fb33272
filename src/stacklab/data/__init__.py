"""Datasets: built-in tables, simulations and the files that users bring."""
