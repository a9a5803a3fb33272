# Each row, or each group, left out in turn
kind: loo
