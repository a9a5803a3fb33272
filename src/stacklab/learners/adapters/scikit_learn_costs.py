"""What scikit-learn's estimators cost. The figures are fitted to timings on the reference machine."""

from stacklab.learners.cost import Cost

_FOREST = Cost(0.1, 0.13, rows=1.1, columns=0.7, predict=0.015, trial=0.05)
_EXTRA_TREES = Cost(0.08, 0.12, rows=1.1, columns=0.7, predict=0.015, trial=0.06, shared_trial=0.6)
_BY_CLASS = {
    ("DummyRegressor", "DummyClassifier"): Cost(0.001, 0.0),
    ("LinearRegression", "GaussianNB"): Cost(0.002, 0.0005),
    ("Ridge", "RidgeClassifier", "RidgeCV", "RidgeClassifierCV"): Cost(0.002, 0.0005, trial=0.2),
    ("QuantileRegressor",): Cost(0.008, 0.035, rows=1.2),
    ("Lasso", "ElasticNet"): Cost(0.003, 0.003),
    ("LogisticRegression",): Cost(0.005, 0.002, by_class=True, trial=0.45),
    ("Pipeline",): Cost(0.005, 0.01, by_class=True),
    ("KNeighborsRegressor", "KNeighborsClassifier"): Cost(0.005, 0.002, rows=1.7, columns=0.6, trial=0.08),
    ("SVR", "SVC", "NuSVR", "NuSVC"): Cost(0.002, 0.03, rows=2, columns=0.3, predict=0.02, trial=0.4),
    ("KernelRidge",): Cost(0.01, 0.03, rows=1.3, columns=0.3, predict=0.01),
    ("RandomForestRegressor", "RandomForestClassifier"): _FOREST,
    ("ExtraTreesRegressor", "ExtraTreesClassifier"): _EXTRA_TREES,
}
_BY_NAME = {name: cost for names, cost in _BY_CLASS.items() for name in names}


def scikit_learn_cost(kind: type) -> Cost | None:
    """The cost of this class, or of the nearest class of scikit-learn's that it inherits from."""
    names = [each.__name__ for each in kind.__mro__ if each.__module__.startswith("sklearn.")]
    return next((_BY_NAME[name] for name in names if name in _BY_NAME), None)
