"""The estimators that scikit-learn lacks. Logged configs and saved models name them, so they stay where they are."""
