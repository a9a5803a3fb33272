"""scikit-learn's forests."""

from stacklab.learners.adapters.base import Adapter


class ForestAdapter(Adapter):
    rounds = "n_estimators"
    fewest_rounds = 25
