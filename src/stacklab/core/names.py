"""Names and numbers that both a run and its report need."""

SELECT_BEST = "select_best"
AVERAGE = "average"
INTERCEPT = "(intercept)"
STACK_PREFIX = "stack_"

PORTFOLIO = "portfolio"
"""It stands for the portfolio's members in `learners`."""
MOST_REPEATS = 4
"""A member that draws at random is fitted at most so often on each fold. More changes its mean very little."""
