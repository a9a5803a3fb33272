"""The result tables of a run, and their files."""
