"""Steps that add engineered features to a table. They come before a recipe, so any learner can use them."""

from stacklab.preprocessing.engineered.arithmetic import Arithmetic
from stacklab.preprocessing.engineered.group_ratios import GroupRatios
from stacklab.preprocessing.engineered.subset_means import SubsetMeans
from stacklab.preprocessing.step import Step

STEPS: dict[str, type[Step]] = {"arithmetic": Arithmetic, "group_ratios": GroupRatios, "subset_means": SubsetMeans}
"""By the names that a learner's `preprocess` lists."""
