"""A research harness for model stacking."""
