"""Rescaling or shifting a feature or the target, or rescaling the weights, changes no shipped learner's skill."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, RegressorMixin

from stacklab import StackClassifier, StackRegressor
from stacklab.learners.catalog import look_up, read_catalog
from tests.learners.tables import CATALOG, QUICKER

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning", "ignore:.*takes no sample")

TRAIN, TEST = slice(120), slice(120, None)
RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(-2, 2, (320, 3)), columns=list("abc"))
Y = (3 * X["a"] + X["b"] ** 2 + RNG.normal(0, 0.3, 320)).to_numpy()
WEIGHT = RNG.uniform(0.5, 1.5, 120)
SERVED = [
    (name, task) for name in CATALOG for task in ("regression", "classification") if task in look_up(name, CATALOG, "")
]
# Each feature gets a unit and an offset of its own, so that one fit tries several.
CHANGES = {
    "tiny": {"scale": [1e-9, 1e-5, 1e-30], "target": (1e-9, 0), "weight": 1 / WEIGHT.sum()},
    "huge": {"scale": [1e12, 1e30, 1], "target": (1e15, 0), "weight": 1e7},
    "shifted": {"shift": [1.7e9, -1e8, 1e4], "target": (1, 1.7e9)},
    "rounding": {"noise": True, "target": (1e-5, 0)},
}


def skill(members, task, meta="average", scale=1, shift=0, target=(1, 0), weight=1, noise=False):
    """R² or accuracy on the test rows."""
    features = (X * scale + shift).assign(d=np.where(RNG.random(len(X)) < 0.5, 0.1 + 0.2, 0.3) if noise else 0.3)
    stack, y = (StackRegressor, Y * target[0] + target[1]) if task == "regression" else (StackClassifier, Y > 1)
    fitted = stack(members, meta, tuning="none", cv=2, inner_folds=2, test_predictions="fold_average", random_state=0)
    return fitted.fit(features[TRAIN], y[TRAIN], WEIGHT * weight).score(features[TEST], y[TEST])


def quick(name):
    params = {"n_estimators": 30, "learning_rate": 0.25} if name == "xgboost" else QUICKER.get(name, {})
    return ((name, {"base": name, "params": params}),)


@cache
def usual_skill(name, task):
    return skill(quick(name), task)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize(("name", "task"), SERVED)
def test_a_learner_keeps_its_skill(name, task, change):
    assert skill(quick(name), task, **CHANGES[change]) == pytest.approx(usual_skill(name, task), abs=0.03)


METAS = read_catalog("meta_learner")


@pytest.mark.parametrize("meta", sorted(METAS.keys() - {"logistic", "mlr", "model_tree"}))
def test_a_meta_learner_keeps_its_skill(meta):
    usual, *others = (skill(["ridge", "tree"], "regression", meta, **change) for change in ({}, *CHANGES.values()))
    assert others == pytest.approx([usual] * len(others), abs=0.03)


@pytest.mark.parametrize("meta", ["pool", "model_tree", {"base": "logistic", "C": 0.1}, "xgboost"], ids=str)
def test_a_meta_learner_scales_a_mean_weight_below_one_up_to_one(meta):
    def proba(weight):
        stack = StackClassifier(["ridge", "tree"], meta, tuning="none", cv=2, random_state=0)
        return stack.fit(X[TRAIN], Y[TRAIN] > 1, weight).predict_proba(X[TEST])

    assert_allclose(proba(WEIGHT / WEIGHT.sum()), proba(WEIGHT / WEIGHT.mean()), atol=1e-5)


class Recorder(RegressorMixin, BaseEstimator):
    def fit(self, X, y, sample_weight):
        self.told_ = y.mean() * sample_weight.sum()
        return self

    def predict(self, X):
        return np.full(len(X), self.told_)


def test_a_users_estimator_gets_the_target_and_the_weights_as_given():
    stack = StackRegressor([("mine", Recorder())], "average").fit(X[TRAIN], Y[TRAIN] * 1e-9, WEIGHT / 1000)
    assert stack.predict(X[:1])[0] / (Y[TRAIN].mean() * 1e-9 * WEIGHT.sum() / 1000) == pytest.approx(1)


def test_a_target_of_an_ordinary_size_reaches_the_estimator_unchanged():
    counts = RNG.poisson(np.exp(X["a"] + 1))
    poisson = {"base": "xgboost", "params": {"objective": "count:poisson"}}
    assert StackRegressor([("counts", poisson)], tuning="none", cv=2).fit(X, counts).score(X, counts) > 0.8
