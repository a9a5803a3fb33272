"""The written formats of results and models, and their migrations."""
