# The pruned subtrees of one regression tree, with a member for each number of leaves
regression: {_target_: stacklab.learners.estimators.trees.PrunedSubtrees}
preprocess: ordinal
unit_free: true
