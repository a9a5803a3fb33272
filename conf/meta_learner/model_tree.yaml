# For each class, a tree with linear models in its leaves
method: model_tree
max_depth: 2
shrinkage: 3.0
