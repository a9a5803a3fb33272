# A study inside every fold, and one more for the refit
kind: nested
trials: 20
inner_folds: 3
select: margin
pruner: null
sampler: null
