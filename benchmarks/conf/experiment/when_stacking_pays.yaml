# @package _global_
# The most accurate recipe on all sixteen benchmark tables, under four meta-learners
defaults: [best, _self_]

meta: [pool, greedy, simplex, xgboost]
budget: 60
tracking: {experiment: when_stacking_pays}

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      data: glob([suite/*,large/*])
