# Best-subset regression, with a member for each size
regression: {_target_: stacklab.learners.estimators.subsets.BestSubsets}
preprocess: ordinal
unit_free: true
score_members: true
