"""Tables on which a shipped learner has to work as it comes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss
from sklearn.neighbors import NearestNeighbors

from stacklab import StackClassifier, StackRegressor, TunedEstimator
from stacklab.core.rows import Rows
from stacklab.learners.evaluation import Evaluator
from stacklab.learners.fitting_rows import at_most
from stacklab.learners.learner import Configuration
from stacklab.preprocessing.steps.terms import Terms
from stacklab.preprocessing.tokens import plain_terms, terms_in_any_script
from stacklab.storage.models import from_written, to_written
from stacklab.tasks.classification.task import Classification
from stacklab.tasks.regression.task import Regression
from stacklab.tuning.fast_paths import evaluator_for
from tests.learners.tables import made_up, problem, shipped


def fitted(name, rows, stop_on=None, **keys):
    learner = shipped(name, rows.task, **keys)
    prepared = learner.prepare(rows)
    stop_on = stop_on and stop_on.with_features(prepared.encoder.transform(stop_on.X))
    return learner.fit(prepared, Configuration(), 0, stop_on)


def towns(count, kinds):
    rng = np.random.default_rng(0)
    town, x = rng.integers(kinds, size=count), rng.normal(size=count)
    y = rng.permutation(np.linspace(-8, 8, kinds))[town] + x + rng.normal(0, 0.5, count)
    return Rows(pd.DataFrame({"town": pd.Series(town).astype("str"), "x": x}), y, Regression())


@pytest.mark.parametrize(("count", "kinds"), [(100, 5), (140, 8), (900, 100)])
def test_lightgbm_splits_on_small_categories(count, kinds):
    rows = towns(2 * count, kinds)
    train, test = rows.take(np.arange(count)), rows.take(np.arange(count, 2 * count))
    predicted = fitted("lightgbm", train, params={"learning_rate": 0.15}).predict(test.X)[:, 0]
    assert rows.task.metric("r2").score(test, predicted) > 0.9


def test_on_many_rows_lightgbm_keeps_its_own_settings_for_categories():
    params = fitted("lightgbm", towns(10_000, 8), params={"n_estimators": 1}, early_stopping=0).estimator.get_params()
    assert {"min_data_per_group", "cat_smooth"}.isdisjoint(params)


def rare(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(1500, 3)))
    return Rows(X, (rng.random(1500) < 1 / (1 + np.exp(4 - X[0] - X[1]))).to_numpy(int), Classification(np.arange(2)))


@pytest.mark.parametrize(
    ("name", "weighing"),
    [
        ("lightgbm", {"is_unbalance": True}),
        ("lightgbm", {"class_weight": "balanced"}),
        ("lightgbm", {"class_weight": {1: "ratio"}}),
        ("lightgbm", {"scale_pos_weight": "ratio"}),
        ("xgboost", {"scale_pos_weight": "ratio"}),
        ("catboost", {"scale_pos_weight": "ratio"}),
        ("catboost", {"auto_class_weights": "Balanced"}),
    ],
    ids=str,
)
def test_boosting_stops_on_the_loss_that_it_is_fitted_to(name, weighing):
    rows, stop = rare(0), rare(1)
    ratio = float((rows.y == 0).sum() / rows.y.sum())
    [(key, value)] = weighing.items()
    params = {key: ratio if value == "ratio" else {1: ratio} if isinstance(value, dict) else value}
    model = fitted(name, rows, stop, params=params, early_stopping=3)
    library = model.estimator
    best = library.best_score if name == "xgboost" else min(list(library.best_score_.values())[-1].values())
    weight = np.where(stop.y, ratio, 1.0)
    assert best == pytest.approx(log_loss(stop.y, model.predict(stop.X)[:, 0], sample_weight=weight), rel=1e-4)
    assert max(model.settled.values()) > 2


@pytest.mark.parametrize("times", [1, 2, 150])
def test_a_limit_on_the_rows_keeps_so_many_of_the_latest(times):
    rows = replace(made_up(), y=np.arange(150.0), time=np.arange(150) * times // 150)
    kept = at_most(rows, 40)
    assert len(kept) == 40
    assert kept.time.min() >= np.delete(rows.time, kept.y.astype(int)).max()


@pytest.mark.parametrize("role", ["time", "groups"])
def test_a_fold_that_learns_from_one_time_or_one_group_is_tuned_cut_and_stopped_early(role):
    rows = made_up(messy=True)
    members = [
        ("cut", {"base": "ridge", "most_rows": 30, "preprocess": "target"}),
        ("stopped", {"base": "lightgbm", "trials": 1, "early_stopping": 2, "params": {"learning_rate": 0.5}}),
    ]
    cv = [(np.arange(75), np.arange(75, 150))]
    stack = StackRegressor(members, cv=cv, trials=2, test_predictions="fold_average", random_state=0)
    stack.fit(rows.X, rows.y, **{role: np.arange(150) // 75})
    assert (stack.oof_.corrwith(pd.Series(rows.y)) > 0.8).tolist() == [True, True]
    assert stack.members_["params"][1]["n_estimators"] < 50


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_a_neighbours_vote_counts_by_its_weight(weights, width):
    rows, new = made_up(width, weighted=True), made_up(seed=1).X
    params = {"n_neighbors": 4, "weights": weights}
    distances, nearest = NearestNeighbors(n_neighbors=4).fit(rows.X).kneighbors(new)
    votes = rows.weight[nearest] / (distances if weights == "distance" else 1)
    expected = [np.average(rows.targets[own], axis=0, weights=vote) for own, vote in zip(nearest, votes, strict=True)]
    assert_allclose(fitted("knn", rows, params=params, preprocess="one_hot").predict(new)[:, 0], expected)

    study = problem(shipped("knn", rows.task), rows)
    fast, plain = (list(each.evaluate(params))[-1].held for each in (evaluator_for(study), Evaluator(study)))
    assert_allclose(fast, plain)


def test_a_class_whose_rows_all_have_weight_0_is_never_predicted():
    rows = made_up(3)
    y, weight = rows.task.values(rows.y), 1.0 * (rows.y != 1)
    stack = StackClassifier(["knn"], tuning="none", cv=2, random_state=0).fit(rows.X, y, weight)
    assert not stack.predict_proba(rows.X)[:, 1].any()
    tuned = TunedEstimator(shipped("linear", rows.task).sample, {"C": [1.0]}, trials=1).fit(rows.X, y, weight)
    assert (tuned.classes_.tolist(), tuned.predict_proba(rows.X).shape) == (["x", "z"], (150, 2))


@pytest.mark.parametrize(
    ("others", "yes", "no", "space"),
    [
        ("यह आज का है और वह घर", "दिन", "दीन", " "),
        ("இது ஒரு நல்ல நாள்", "கல்", "கால்", " "),
        ("วันนี้ ฉัน ไป ตลาด กับ แม่", "ข้าว", "ข่าว", ""),
        ("今天 我们 去 市场 看", "买", "卖", ""),
        ("هذا هو اليوم في البيت", "عِلْم", "عَلَم", " "),
        ("bu gün evde biz", "kır", "kir", " "),
        ("so it is today", "👍", "👎", " "),
    ],
    ids=["Hindi", "Tamil", "Thai", "Chinese", "Arabic", "Turkish", "emoji"],
)
def test_the_one_word_that_decides_is_found_in_any_script(others, yes, no, space):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=200)
    notes = [space.join(rng.permutation([*rng.choice(others.split(), 6), yes if each else no])) for each in y]
    rows = Rows(pd.DataFrame({"note": notes}), y, Classification(np.arange(2)))
    learner = shipped("sparse_linear", rows.task, params={"C": 30.0}).with_preprocessing(free_text=("note",))
    model = learner.fit(learner.prepare(rows.take(np.arange(150))), Configuration(), 0)
    assert (model.predict(rows.X[150:])[:, 0].argmax(axis=1) == y[150:]).mean() > 0.95


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("İZMİR", "izmir"),
        ("KIRMIZI", "kırmızı"),
        ("ΟΔΟΣ", "οδός"),
        ("cafe\u0301", "café"),
        ("ＬＹＯＮ", "lyon"),
        ("كتاب", "كِتَـاب"),
        ("שלום", "שָׁלוֹם"),
        ("학교", "학교에서"),
    ],
)
def test_a_word_is_found_however_it_is_written(one, other):
    assert terms_in_any_script(one) and terms_in_any_script(one) <= terms_in_any_script(other)


def test_stored_terms_keep_the_tokeniser_that_they_were_fitted_with():
    text = np.array(["मिला", "मिला", "मेला", "मेला"], dtype=object)
    terms, matrix = Terms().fit(Rows(text, np.zeros(4), Regression()), [])
    new = matrix.toarray()
    written = to_written(terms)
    assert_allclose(from_written(written).transform(text).toarray(), new)
    assert not np.allclose(new[0], new[2])
    del written["tokeniser"]
    old = from_written(written, version=2).transform(text).toarray()
    assert_allclose(old[0], old[2])
    assert plain_terms("मिला Go") == {"म", "ल", "go", "म ल", "ल go"}
