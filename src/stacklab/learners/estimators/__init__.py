"""The estimators that scikit-learn lacks. Pickles name them here. Configs name their files, which therefore stay."""

import pkgutil
from typing import Any

from stacklab.core.public import exported_from

public = exported_from(__name__)

# Loaded on first use, so that a worker imports only the libraries that it needs.
_BY_FILE = {
    "gaussian_process": ["GaussianProcessRegressor", "GaussianProcessClassifier"],
    "kernels": [
        "KernelRidgeRegressor",
        "KernelRidgeClassifier",
        "LeastSquaresSvmRegressor",
        "LeastSquaresSvmClassifier",
    ],
    "neighbours": ["WeightedNeighboursRegressor", "WeightedNeighboursClassifier"],
    "networks": ["NetworkRegressor", "NetworkClassifier"],
    "periodic_networks": ["PeriodicNetworkRegressor", "PeriodicNetworkClassifier"],
    "quantile_forest": ["RandomForestQuantiles"],
    "regressor_of_classes": ["RegressorOfClasses"],
    "splines": ["AdditiveSplines"],
    "subsets": ["BestSubsets"],
    "survival.boosting": ["BoostedCox"],
    "survival.cox": ["Cox", "KaplanMeier", "RisksFromScores"],
    "survival.forest": ["SurvivalForest", "ProportionalForest"],
    "trees": ["RpartRegressor", "RpartClassifier", "PrunedSubtrees"],
}


def __getattr__(name: str) -> Any:
    for file, names in _BY_FILE.items():
        if name in names:
            return pkgutil.resolve_name(f"{__name__}.{file}:{name}")
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
