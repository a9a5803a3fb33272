"""Names that the results reserve."""

SELECT_BEST = "select_best"
AVERAGE = "average"
INTERCEPT = "(intercept)"
STACK_PREFIX = "stack_"
