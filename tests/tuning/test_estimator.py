import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, log_loss, r2_score, root_mean_squared_error
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier

from stacklab import StacklabError, StacklabWarning, TunedEstimator
from tests.stacking.doubles import Spy, labels, numbered, numbers, with_text_and_gaps

RANGE = {"low": 0.01, "high": 100.0, "log": True}
CV = KFold(3, shuffle=True, random_state=0)


@parametrize_with_checks(
    [
        TunedEstimator(Ridge(), {"alpha": RANGE | {"high": 1.0}}, trials=1, cv=2),
        TunedEstimator(LogisticRegression(), {"C": RANGE | {"high": 1.0}}, trials=1, cv=2),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "name", "data", "metric", "score", "method"),
    [
        (Ridge(), "alpha", numbers(), None, root_mean_squared_error, "predict"),
        (Ridge(), "alpha", numbers(), "r2", r2_score, "predict"),
        (LogisticRegression(), "C", labels(3), None, log_loss, "predict_proba"),
        (SVC(), "C", labels(), "accuracy", accuracy_score, "predict"),
    ],
)
def test_the_best_trial_on_the_folds_is_refitted(estimator, name, data, metric, score, method):
    X, y = data
    tuned = TunedEstimator(estimator, {name: RANGE}, trials=6, cv=CV, metric=metric, random_state=0).fit(X, y)
    complete = tuned.trials_.query("state == 'complete'")
    models = [clone(estimator).set_params(**params) for params in complete["params"]]
    scores = [score(y, cross_val_predict(model, X, y, cv=CV, method=method)) for model in models]
    best = np.argmin(scores) if metric is None else np.argmax(scores)
    assert len(tuned.trials_) == 6
    assert_allclose(complete["value"], scores)
    assert tuned.best_score_ == pytest.approx(scores[best])
    assert tuned.best_params_ == complete["params"].iloc[best]
    assert_array_equal(getattr(tuned, method)(X), getattr(models[best].fit(X, y), method)(X))


def test_optunas_distributions_equal_the_written_space():
    written = {
        "ccp_alpha": RANGE,
        "max_depth": {"low": 2, "high": 8, "step": 2},
        "min_samples_leaf": {"low": 1, "high": 9, "log": True},
        "max_features": {"low": 0.5, "high": 1.0},
        "splitter": ["best", "random"],
    }
    optunas = {
        "ccp_alpha": FloatDistribution(0.01, 100, log=True),
        "max_depth": IntDistribution(2, 8, step=2),
        "min_samples_leaf": IntDistribution(1, 9, log=True),
        "max_features": FloatDistribution(0.5, 1),
        "splitter": CategoricalDistribution(["best", "random"]),
    }
    first, second = (
        clone(TunedEstimator(DecisionTreeRegressor(), space, trials=4, random_state=0)).fit(*numbers()).trials_
        for space in (written, optunas)
    )
    assert first["params"].tolist() == second["params"].tolist()
    assert {params["max_depth"] for params in first["params"]} <= {2, 4, 6, 8}


def test_a_step_of_a_pipeline_can_be_searched_on_a_table_with_text_and_gaps():
    X, y = numbers()
    table, choices = with_text_and_gaps(X), [Ridge(), Lasso()]
    prepare = make_column_transformer((OneHotEncoder(), ["town"]), remainder=SimpleImputer())
    pipeline = Pipeline([("prepare", prepare), ("model", KNeighborsRegressor())])
    space = {"model": choices, "model__alpha": RANGE | {"high": 0.1}}
    tuned = TunedEstimator(pipeline, space, trials=2, random_state=0).fit(table, y)
    assert pickle.loads(pickle.dumps(tuned)).score(table, y) > 0.8
    assert [choice.alpha for choice in choices] == [1.0, 1.0]


def test_weights_groups_and_time_reach_every_fit():
    (X, y), weight, groups = numbered(36), np.arange(1.0, 37), np.arange(36) // 4
    Spy.fits.clear()
    TunedEstimator(Spy(), {"shift": [0.0]}, trials=1).fit(X, y, weight, groups=groups, time=-np.arange(36))
    *folds, refit = Spy.fits
    assert (len(folds), len(refit.rows)) == (3, 36)
    assert all(np.array_equal(fit.weight, weight[fit.rows]) for fit in Spy.fits)
    assert all(groups[fit.rows].min() > groups[fit.predicted].max() for fit in folds)


def test_an_estimator_that_takes_no_weights_gets_a_warning():
    with pytest.warns(StacklabWarning, match="KNeighborsRegressor takes no sample weights"):
        TunedEstimator(KNeighborsRegressor(), {"p": [1, 2]}, trials=2).fit(*numbers(), sample_weight=np.ones(60))


def test_it_has_the_methods_of_its_estimator():
    X, y = labels(3)
    tuned = TunedEstimator(make_pipeline(SVC()), {"svc__C": RANGE}, trials=3, random_state=0).fit(X, y)
    assert not hasattr(tuned, "predict_proba")
    assert 0 < tuned.best_score_ < np.log(3)
    assert_array_equal(tuned.decision_function(X), SVC(C=tuned.best_params_["svc__C"]).fit(X, y).decision_function(X))


def test_xgboost_gives_text_labels_back():
    X, y = labels(3)
    tuned = TunedEstimator(XGBClassifier(n_estimators=5, n_jobs=1), {"max_depth": [3]}, trials=1).fit(X, y)
    assert_array_equal(tuned.predict(X), np.unique(y)[tuned.predict_proba(X).argmax(axis=1)])
    assert tuned.score(X, y) > 0.7


def test_a_grid_search_reaches_the_estimator_inside():
    tuned = TunedEstimator(Ridge(), {"alpha": RANGE}, trials=2, random_state=0)
    search = GridSearchCV(tuned, {"estimator__fit_intercept": [False, True]}, cv=2).fit(*numbers())
    assert search.best_params_ == {"estimator__fit_intercept": True}


def test_a_failed_trial_is_skipped_and_only_failures_raise_their_cause():
    tuned = TunedEstimator(KNeighborsRegressor(), {"n_neighbors": [3, 500]}, trials=8, random_state=0).fit(*numbers())
    assert set(tuned.trials_["state"]) == {"complete", "failed"}
    assert tuned.best_params_ == {"n_neighbors": 3}
    with pytest.raises(ValueError, match="n_neighbors = 500"):
        tuned.set_params(space={"n_neighbors": [500]}).fit(*numbers())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"space": {"alpah": RANGE}}, "Did you mean 'alpha'"),
        ({"space": {"alpha": {"low": 2, "high": 1}}}, "space.alpha: low .* is above high"),
        ({"space": {"alpha": (0.1, 10)}}, "space.alpha must be"),
        ({"space": ["alpha"]}, "space must be a dict"),
        ({"trials": 0}, "trials=0 is not valid"),
        ({"metric": "log_loss"}, "is for classification"),
        ({"cv": "in_sample"}, "overfits most"),
        ({"estimator": Ridge}, "is a class"),
    ],
)
def test_a_bad_argument_is_refused(arguments, message):
    with pytest.raises(StacklabError, match=message):
        TunedEstimator(**{"estimator": Ridge(), "space": {"alpha": RANGE}} | arguments).fit(*numbers())
