"""Summaries, paired tests and ranks, computed from the result tables alone."""
