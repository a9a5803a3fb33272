"""What every other package shares: tasks, rows, folds, metrics, seeds and errors."""
