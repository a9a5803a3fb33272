"""The runner: from settings to result tables."""
