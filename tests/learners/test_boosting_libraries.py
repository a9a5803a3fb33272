"""XGBoost, LightGBM and CatBoost through their adapters."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from optuna.pruners import NopPruner
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBRegressor

from stacklab import Adapter, StacklabError, StackRegressor
from stacklab.core.folds import kfold
from stacklab.core.rows import Rows
from stacklab.learners.estimator import Estimator
from stacklab.learners.factory import Call, Copy
from stacklab.learners.learner import Configuration, Learner
from stacklab.stacking.members import plan_units
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import compute
from stacklab.tasks.regression.task import Regression
from stacklab.tuning.search import Tuning
from tests.learners.tables import made_up, shipped

ROUNDS = {"xgboost": "n_estimators", "lightgbm": "n_estimators", "catboost": "iterations"}


def fitted(name, rows, rounds=30, seed=0, params=None, **keys):
    params = {ROUNDS[name]: rounds, "learning_rate": 0.3, **(params or {})}
    learner = shipped(name, rows.task, params=params, **keys)
    return learner.fit(learner.prepare(rows), Configuration(), seed)


@pytest.mark.parametrize("preprocess", ["native", "crossed"])
@pytest.mark.parametrize("name", ROUNDS)
def test_categories_and_gaps_reach_the_library_as_they_are(name, preprocess):
    rng = np.random.default_rng(0)
    town, size = rng.integers(0, 8, 900), np.where(rng.random(900) < 0.3, np.nan, rng.normal(size=900))
    X = pd.DataFrame({"town [a<b]": pd.Series(town).astype("str"), 'size, "m²"': size})
    model = fitted(
        name, Rows(X, town % 2 * 4.0 + 10 * np.isnan(size), Regression()), preprocess=preprocess, early_stopping=0
    )
    new = pd.DataFrame({X.columns[0]: ["2", "3", "3", "never seen"], X.columns[1]: [0, 0, np.nan, 0]})

    encoded = model.encoder.transform(new)
    assert (str(encoded.dtypes[0]), encoded[1].isna().tolist()) == ("category", [False, False, True, False])
    predicted = model.predict(new)[:, 0, 0]
    assert_allclose(predicted[:3], [0, 4, 14], atol=0.6)
    assert -1 < predicted[3] < 5


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize("name", ROUNDS)
def test_it_stops_early_and_says_where(name, width):
    model = fitted(name, made_up(width, messy=True, weighted=True), rounds=2000, early_stopping=5)
    assert 1 <= model.settled[ROUNDS[name]] < 500


@pytest.mark.parametrize("name", ROUNDS)
def test_it_gets_its_seed_and_one_thread_and_writes_no_file(name, capfd):
    rows, share = made_up(), {"subsample": 0.5}
    first, again, other = (fitted(name, rows, seed=seed, params=share, early_stopping=0) for seed in (1, 1, 2))
    assert_array_equal(first.predict(rows.X), again.predict(rows.X))
    assert not np.allclose(first.predict(rows.X), other.predict(rows.X))
    params = first.estimator.get_params()
    assert params.get("n_jobs", params.get("thread_count")) == 1
    assert (list(Path().iterdir()), capfd.readouterr().out) == ([], "")


def test_a_library_inside_a_pipeline_keeps_to_one_thread_too():
    learner = Learner("piped", Estimator(Copy(make_pipeline(StandardScaler(), LGBMRegressor(n_estimators=2)))))
    assert learner.fit(learner.prepare(made_up()), Configuration(), 0).estimator[-1].n_jobs == 1


def test_lightgbm_stops_on_the_loss_of_the_right_labels():
    rows = made_up(3, n=300)
    learner = shipped("lightgbm", rows.task, preprocess="ordinal")
    prepared, stop = learner.prepare(rows), made_up(3, seed=1)
    model = learner.fit(prepared, Configuration(), 0, stop.with_features(prepared.encoder.transform(stop.X)))
    assert isinstance(model.estimator, LGBMClassifier)
    loss = rows.task.metrics[0].score(stop, model.predict(stop.X)[:, 0])
    assert model.estimator.best_score_["valid_0"]["multi_logloss"] == pytest.approx(loss)


@pytest.mark.parametrize("name", ROUNDS)
def test_a_constraint_binds_the_column_that_it_names(name):
    rows = made_up(messy=True)
    model = fitted(name, rows, params={"monotone_constraints": {"b": 1}}, early_stopping=0, preprocess="ordinal")
    along = model.predict(rows.X.iloc[[0] * 30].assign(b=np.linspace(-3, 3, 30)))[:, 0, 0]
    assert (np.diff(along) >= 0).all()
    assert along[-1] > along[0]


def test_xgboosts_own_options_for_stopping_and_categories_work():
    rows = made_up(messy=True)
    X, own = rows.X.astype({"town": "category"}), XGBRegressor(early_stopping_rounds=3, enable_categorical=True)
    named = {"base": "xgboost", "params": {"early_stopping_rounds": 3, "learning_rate": 0.5}}
    stack = StackRegressor([("own", own), ("named", named)], tuning="none", cv=2, random_state=0).fit(X, rows.y)
    assert all(params["n_estimators"] < 60 for params in stack.members_["params"])


def test_catboost_takes_a_parameter_under_another_of_its_names():
    learner = shipped("catboost", params={"n_estimators": 4}, early_stopping=0)
    assert learner.fit(learner.prepare(made_up()), Configuration(), 0).estimator.tree_count_ == 4


def test_early_stopping_is_refused_where_it_would_do_nothing():
    with pytest.raises(StacklabError, match="early_stopping is for XGBoost"):
        shipped("ridge", early_stopping=5)


class Spy(Adapter):
    stops_early, seen = True, ()

    def fit(self, estimator, context):
        Spy.seen += ((context.rows, context.stop_on),)
        return super().fit(estimator, context)


def stops(kind, **roles):
    """The fitting rows and the rows to stop on in each fit of the first fold's unit, and that fold."""
    Spy.seen = ()
    rows = Rows(pd.DataFrame({"row": np.arange(120.0)}), np.arange(120.0), Regression(), **roles)
    learner = shipped("ridge", preprocess="none", adapter=f"{__name__}.Spy", early_stopping=5)
    spec, folds = (
        StackSpec([[learner]], Tuning(kind, trials=2, pruner=Call(NopPruner, {})), rows.task.metrics[0]),
        kfold(rows, 3, 0),
    )
    assert compute(plan_units([learner], SplitData.of_all(rows, folds, 0), spec)[0]).failure is None
    return [tuple(side.X["row"].to_numpy(int) for side in pair) for pair in Spy.seen], folds[0]


@pytest.mark.parametrize("kind", ["nested", "none"])
def test_a_fit_stops_on_its_own_rows_and_keeps_groups_whole(kind):
    seen, (fit, _) = stops(kind, groups=np.arange(120) // 3)
    assert all(set(own) | set(stop) <= set(fit) and set(own // 3).isdisjoint(stop // 3) for own, stop in seen)
    assert len(seen) == (1 if kind == "none" else 7)


def test_a_fit_stops_on_its_latest_rows():
    assert all(own.max() < stop.min() for own, stop in stops("nested", time=np.arange(120))[0])


def test_under_shared_tuning_a_fit_stops_on_its_fold():
    seen, (fit, held) = stops("shared")
    assert_array_equal(np.r_[seen[0]], np.r_[fit, held])
