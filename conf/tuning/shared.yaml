# One study per learner, on the stacking folds
kind: shared
trials: 20
keep: best
select: margin
pruner: null
sampler: null
