"""The meta-learners, on matrices that are made up or were computed in R."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import ElasticNet, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict

from stacklab import StacklabError, StackRegressor
from stacklab.core.folds import kfold, leave_one_out
from stacklab.core.rows import Rows
from stacklab.core.task_folders import shipped_tasks
from stacklab.learners.catalog import read_catalog
from stacklab.stacking.combining import cross_validate, fit_combiner
from stacklab.stacking.meta_learners.base import Matrix
from stacklab.stacking.meta_learners.definition import build_meta, check_meta
from stacklab.tasks.classification.task import Classification
from stacklab.tasks.regression.task import Regression
from tests.stacking.doubles import Column

METRICS = {metric.name: metric for task in reversed(shipped_tasks()) for metric in task.metrics}
REFERENCE = Path(__file__).parents[1] / "reference"
CATALOG = read_catalog("meta_learner")
REGRESSION_ONLY = ["ols", "nnls", "super_learner", "ridge", "lasso", "elastic_net"]
CLASSES_ONLY = ["logistic", "mlr", "model_tree"]
RANDOM = ["xgboost", "random_forest"]
# A width of 1 is regression; any other is the number of classes.
SERVED = [
    (name, width)
    for name in CATALOG
    for width in (1, 2, 3)
    if name not in (CLASSES_ONLY if width == 1 else REGRESSION_ONLY)
]


def made_up(width=1, n=120, members=4, seed=0, weighted=False, metric=None):
    """Members that see the same signal through noise of their own; the last sees nothing else."""
    rng = np.random.default_rng(seed)
    signal = 2 * rng.normal(size=(n, 1, width))
    Z = signal * (np.arange(members) < members - 1)[:, None] + rng.normal(size=(n, members, width))
    weight = rng.integers(0, 4, n).astype(float) if weighted else None
    if width == 1:
        Z, rows = Z + 10, Rows(None, signal[:, 0, 0] + 10 + rng.normal(size=n), Regression(), weight=weight)
    else:
        y = (signal[:, 0] + rng.gumbel(size=(n, width))).argmax(axis=1)
        Z, rows = softmax(Z, axis=2), Rows(None, y, Classification(np.array(list("abc"))[:width]), weight)
    names = [f"m{number}" for number in range(members)]
    return Matrix(Z, rows, names, names, kfold(rows, 3, seed), rows.task.metric(metric), seed)


def meta_for(name, matrix, **keys):
    if name in RANDOM:
        keys["params"] = CATALOG[name]["params"] | {"n_estimators": 10 if name == "random_forest" else 40}
    return build_meta(name, CATALOG[name] | keys, matrix.rows.task)


def fit(name, matrix, **keys):
    return fit_combiner(meta_for(name, matrix, **keys), matrix)


def weights(name, matrix, **keys):
    return np.array([weight.value for weight in fit(name, matrix, **keys).weights()])


def assert_sound(predictions, matrix):
    assert predictions.shape == matrix.rows.targets.shape
    assert np.isfinite(predictions).all()
    if matrix.rows.task.labels is not None:
        assert predictions.min() >= 0
        assert_allclose(predictions.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("key", "final"),
    [
        ("ols", "ols"),
        ("ols_with_intercept", {"base": "ols", "intercept": True}),
        ("nnls", "nnls"),
        ("nnls_normalised", "super_learner"),
        ("simplex", "simplex"),
    ],
)
def test_the_weights_are_those_of_r(key, final):
    Z, expected = pd.read_csv(REFERENCE / "meta_oof.csv"), json.loads((REFERENCE / "meta_weights.json").read_text())
    y = Z.pop("y")
    stack = StackRegressor([(name, Column(position)) for position, name in enumerate(Z)], final).fit(Z, y)
    assert list(stack.weights_.index) == expected["columns"]
    assert_allclose([stack.intercept_, *stack.weights_], [0, *expected[key]][-6:], rtol=0, atol=1e-7)


@pytest.mark.parametrize(("name", "width"), SERVED)
class TestContract:
    def test_it_learns_and_repeats_itself(self, name, width):
        matrix, new = made_up(width), made_up(width, n=500, seed=1)
        combiner, brier_or_mse = fit(name, matrix), METRICS["mse" if width == 1 else "brier"]
        predictions = combiner.predict(new.Z, None)
        assert_sound(predictions, new)
        blind = np.broadcast_to(matrix.rows.targets.mean(axis=0), predictions.shape)
        assert brier_or_mse.score(new.rows, predictions) < 0.75 * brier_or_mse.score(new.rows, blind)
        assert_array_equal(fit(name, matrix).predict(new.Z, None), predictions)
        assert_allclose(combiner.predict(new.Z[:1], None), predictions[:1])
        named = {weight.member.partition(":")[0] for weight in combiner.weights()} - {"(intercept)"}
        assert named == (set() if name in (*RANDOM, "model_tree") else set(matrix.members))

    @pytest.mark.filterwarnings("ignore:.*Every member got a weight of zero")
    def test_it_takes_one_member_twins_a_constant_and_a_perfect_one(self, name, width):
        matrix = made_up(width, n=30)
        first, flat = matrix.Z[:, 0], np.full_like(matrix.Z[:, 0], 1 / width)
        for columns in ([first], [first, first, flat], [flat], [first, matrix.rows.targets]):
            names = matrix.members[: len(columns)]
            odd = replace(matrix, Z=np.stack(columns, axis=1), members=names, learners=names)
            assert_sound(fit(name, odd).predict(odd.Z, None), odd)

    def test_it_takes_a_target_that_never_varies(self, name, width):
        matrix = made_up(width, n=30)
        matrix = replace(matrix, rows=replace(matrix.rows, y=np.ones_like(matrix.rows.y)))
        assert_sound(fit(name, matrix).predict(matrix.Z, None), matrix)

    def test_a_rows_target_does_not_reach_its_cross_validated_prediction(self, name, width):
        matrix = made_up(width, n=45)
        y = matrix.rows.y.copy()
        y[0] = 100 if width == 1 else (y[0] + 1) % width
        changed = replace(matrix, rows=replace(matrix.rows, y=y))
        before, after = (cross_validate(meta_for(name, matrix), version) for version in (matrix, changed))
        assert_sound(before, matrix)
        assert_array_equal(before[0], after[0])

    def test_it_uses_features_that_pass_through_or_refuses_them(self, name, width):
        matrix = made_up(width, n=60, members=1)
        X = pd.DataFrame({"hint": matrix.rows.y * 1.0, "text": ["a", "b", None] * 20, "gaps": [1, np.nan] * 30})
        matrix = replace(matrix, rows=matrix.rows.with_features(X))
        if name in ("super_learner", "simplex", "greedy", "pool", "select_best", "average"):
            with pytest.raises(StacklabError, match="passthrough makes no sense"):
                check_meta(name, meta_for(name, matrix), matrix.rows, passthrough=True)
        else:
            predictions = fit(name, matrix).predict(matrix.Z, X)
            assert_sound(predictions, matrix)
            assert METRICS["r2" if width == 1 else "accuracy"].score(matrix.rows, predictions) > 0.65


@pytest.mark.parametrize(("name", "width"), [case for case in SERVED if case[0] not in RANDOM])
def test_whole_number_weights_equal_repeated_rows(name, width):
    matrix = made_up(width, weighted=True)
    source = np.repeat(np.arange(120), matrix.rows.weight.astype(int))
    folds = [tuple(np.flatnonzero(np.isin(source, side)) for side in fold) for fold in matrix.folds]
    repeated = replace(matrix, Z=matrix.Z[source], rows=replace(matrix.rows.take(source), weight=None), folds=folds)
    assert_allclose(weights(name, matrix), weights(name, repeated), atol=1e-6)
    assert_allclose(*(fit(name, version).predict(repeated.Z, None) for version in (matrix, repeated)), atol=1e-6)


@pytest.mark.parametrize(("name", "width"), [("lasso", 1), ("logistic", 2), ("model_tree", 2)])
def test_a_penalty_can_be_chosen_when_one_fold_has_all_the_weight(name, width):
    matrix = made_up(width)
    weight = np.isin(np.arange(120), matrix.folds[0][1]) * 1.0
    assert_sound(fit(name, replace(matrix, rows=replace(matrix.rows, weight=weight))).predict(matrix.Z, None), matrix)


@pytest.mark.parametrize(("name", "width"), [("lasso", 1), ("logistic", 2)])
def test_the_unit_of_the_weights_does_not_matter(name, width):
    matrix = made_up(width, weighted=True)
    shares = replace(matrix, rows=replace(matrix.rows, weight=matrix.weight))
    assert_allclose(weights(name, shares), weights(name, matrix), atol=1e-6)


@pytest.mark.parametrize("name", [*REGRESSION_ONLY, "simplex", "greedy", "pool"])
@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_the_unit_of_the_target_does_not_matter(name, unit):
    matrix = made_up()
    scaled = replace(matrix, Z=matrix.Z * unit, rows=replace(matrix.rows, y=matrix.rows.y * unit))
    assert_allclose(weights(name, scaled)[:4], weights(name, matrix)[:4], atol=1e-7)


@pytest.mark.parametrize("name", REGRESSION_ONLY + CLASSES_ONLY)
def test_the_other_task_is_refused(name):
    with pytest.raises(StacklabError, match="does not serve"):
        build_meta(name, CATALOG[name], made_up(1 if name in CLASSES_ONLY else 3).rows.task)


def random_matrices(width):
    """Some have more members than rows."""
    for seed in range(40):
        n, members = np.random.default_rng(seed).integers([8, 1], [60, 25])
        yield made_up(width, n, members, seed, weighted=seed % 2)


def gradient(matrix, at):
    """Of the weighted squared error, or of the log loss."""
    if matrix.rows.task.labels is None:
        return matrix.Z[:, :, 0].T @ (matrix.weight * (matrix.Z[:, :, 0] @ at - matrix.rows.y))
    likelihood = np.einsum("nmw,nw->nm", matrix.Z, matrix.rows.targets)
    return -(matrix.weight / (likelihood @ at)) @ likelihood


def test_no_step_improves_nnls():
    for matrix in random_matrices(1):
        found = weights("nnls", matrix)
        assert found.min() >= 0
        assert gradient(matrix, found).min() > -1e-8
        assert_allclose(gradient(matrix, found)[found > 0], 0, atol=1e-8)
        assert_allclose(weights("super_learner", matrix), found / found.sum())


@pytest.mark.parametrize("width", [1, 2, 3])
def test_no_step_along_the_simplex_improves_simplex(width):
    for matrix in random_matrices(width):
        found = weights("simplex", matrix)
        assert found.min() >= 0
        assert found.sum() == pytest.approx(1)
        # For a convex loss this gap bounds the distance to the least loss.
        assert gradient(matrix, found) @ found - gradient(matrix, found).min() < 1e-6


@pytest.mark.parametrize("width", [1, 3])
def test_greedy_is_never_worse_than_the_best_member(width):
    for matrix in random_matrices(width):
        assert weights("greedy", matrix).min() >= 0
        assert weights("greedy", matrix).sum() == pytest.approx(1)
        blend = fit("greedy", matrix).predict(matrix.Z, None)
        members = matrix.metric.loss(matrix.rows, matrix.Z.swapaxes(0, 1))
        assert matrix.metric.loss(matrix.rows, blend) <= members.min() + 1e-12


@pytest.mark.parametrize("metric", [metric.name for metric in (*Regression.metrics, *Classification.metrics)])
def test_greedy_matches_a_plain_loop(metric):
    matrix = made_up(1 if metric in [own.name for own in Regression.metrics] else 3, members=6, metric=metric)

    def loss(picks):
        return matrix.metric.loss(matrix.rows, matrix.Z[:, picks].mean(axis=1))

    steps = [[]]
    for _ in range(12):
        steps.append(min(([*steps[-1], member] for member in range(6)), key=loss))
    best = min(steps[1:], key=loss)
    assert_allclose(weights("greedy", matrix, steps=12), np.bincount(best, minlength=6) / len(best))


def test_the_baselines_take_each_learner_by_its_best_member():
    matrix = made_up()
    Z = matrix.rows.y[:, None, None] + np.array([3, 2, 4, 1])[:, None]
    matrix = replace(matrix, Z=Z, learners=["a", "a", "a", "b"])
    assert_array_equal(weights("select_best", matrix), [0, 0, 0, 1])
    assert_array_equal(weights("average", matrix), [0, 0.5, 0, 0.5])


def with_negative_member(matrix):
    return replace(matrix, Z=matrix.Z * np.array([1, 1, -1, 1])[:, None])


@pytest.mark.parametrize("alpha", [1e-3, 0.1, 2.0])
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("name", ["ridge", "lasso", "elastic_net"])
def test_penalised_weights_match_scikit_learn(name, positive, alpha):
    matrix = with_negative_member(made_up(weighted=True))
    if name == "ridge":
        model = Ridge(alpha * matrix.rows.weight.sum(), positive=positive, tol=1e-12)
    else:
        model = ElasticNet(alpha, l1_ratio=CATALOG[name]["l1_ratio"], positive=positive, tol=1e-12, max_iter=10**5)
    model.fit(matrix.Z[:, :, 0], matrix.rows.y, sample_weight=matrix.rows.weight)
    assert_allclose(weights(name, matrix, alpha=alpha, positive=positive), [*model.coef_, model.intercept_], atol=1e-5)


def test_the_penalty_is_the_best_on_the_stacking_folds():
    matrix = made_up(n=30, members=12)
    Z, y = matrix.Z[:, :, 0], matrix.rows.y
    models = [ElasticNet(alpha, tol=1e-10, max_iter=10**5) for alpha in y.var() * np.logspace(0, -5, 16)]
    best = min(models, key=lambda model: ((cross_val_predict(model, Z, y, cv=matrix.folds) - y) ** 2).sum()).fit(Z, y)
    assert best not in (models[0], models[-1])
    assert_allclose(weights("elastic_net", matrix), [*best.coef_, best.intercept_], atol=1e-5)


def test_features_that_pass_through_may_get_negative_weights():
    matrix = made_up(members=2)
    x = np.random.default_rng(1).normal(size=120)
    matrix = replace(
        matrix, rows=Rows(x[:, None], matrix.Z[:, 0, 0] - 3 * x / x.std() + 3 * x.mean() / x.std(), Regression())
    )
    assert_allclose(weights("nnls", matrix), [1, 0, -3], atol=1e-9)
    assert_allclose(weights("lasso", matrix), [1, 0, -3, 0], atol=1e-2)


@pytest.mark.parametrize("penalty", ["l2", "l1"])
@pytest.mark.parametrize("width", [2, 3])
def test_logistic_matches_scikit_learn(width, penalty):
    matrix = made_up(width, weighted=True)
    columns = matrix.Z[:, :, 1] if width == 2 else matrix.Z.reshape(120, -1)
    model = LogisticRegression(C=0.5, l1_ratio=float(penalty == "l1"), solver="saga", tol=1e-8, max_iter=10**4)
    expected = model.fit(columns, matrix.rows.y, sample_weight=matrix.rows.weight).predict_proba(columns)
    assert_allclose(fit("logistic", matrix, C=0.5, penalty=penalty).predict(matrix.Z, None), expected, atol=1e-3)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_pool_minimises_its_penalised_likelihood(width):
    matrix = made_up(width, weighted=True)
    Z, y, weight = matrix.Z, matrix.rows.y, matrix.rows.weight

    def objective(shares):
        if width == 1:
            error = Z[:, :, 0] @ shares - y
            variance = np.average((Z[:, :, 0] - y[:, None]) ** 2, axis=0, weights=weight).min()
            surprise = (error - np.average(error, weights=weight)) ** 2 / (2 * variance)
        else:
            product = ((Z + 1e-4) ** shares[:, None]).prod(axis=1)
            surprise = -np.log(product[np.arange(len(y)), y] / product.sum(axis=1))
        return weight @ surprise + 8 * ((shares - 1 / 4) ** 2).sum()

    best = minimize(objective, np.ones(4), method="SLSQP", bounds=[(0, None)] * 4, tol=1e-12).x
    assert_allclose(weights("pool", matrix)[:4], best, atol=1e-3)


@pytest.mark.parametrize("floors", [[0.0, 0.0], [0.0, 0.06], [0.04, 0.0, 0.08]])
def test_a_pool_finds_the_share_of_random_labels_and_the_confidence_beneath(floors):
    width, rng = len(floors), np.random.default_rng(0)
    matrix, scores = made_up(width, n=20_000), rng.normal(size=(20_000, 1, width))
    truth = (1 - sum(floors)) * softmax(4 * scores[:, 0], axis=1) + floors
    y = (rng.random((20_000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    timid = replace(matrix, Z=softmax(scores, axis=2), rows=replace(matrix.rows, y=y), members=["a"], learners=["a"])
    found = build_meta("pool", {"method": "pool", "floors": True, "shrinkage": 0}, matrix.rows.task).fit(timid)
    assert_allclose(found.floors, floors, atol=0.008)
    assert_allclose(found.coefficients, 4, atol=0.25)
    assert abs(found.predict(timid.Z, None) - truth).mean() < 0.005


@pytest.mark.parametrize("width", [1, 2, 3])
def test_by_merit_a_hundred_useless_members_hardly_change_a_pool(width):
    matrix, rng = made_up(width, n=1000), np.random.default_rng(0)
    useless = np.stack([matrix.Z[rng.permutation(1000), number % 4] for number in range(100)], axis=1)
    names = [str(number) for number in range(104)]
    crowded = replace(matrix, Z=np.hstack([matrix.Z, useless]), members=names, learners=names)

    def on_the_useless(shares):
        pool = build_meta("pool", {"method": "pool", "shrinkage": 1e7, "shares": shares}, matrix.rows.task)
        return pool.fit(crowded).coefficients[4:].sum()

    assert on_the_useless("merit") < 0.05
    assert on_the_useless("equal") > 0.5


@pytest.mark.parametrize("width", [1, 3])
def test_by_merit_equal_members_share_alike(width):
    matrix = made_up(width)
    same = replace(matrix, Z=matrix.Z[:, [0, 0, 0, 0]])
    pool = build_meta("pool", {"method": "pool", "shares": "merit"}, matrix.rows.task)
    coefficients = pool.fit(same).coefficients
    assert coefficients[0] > 0.1
    assert_allclose(coefficients, coefficients[0], atol=1e-6)


def test_mlr_is_a_non_negative_regression_per_class():
    matrix, model = made_up(3), LinearRegression(positive=True, fit_intercept=False)
    by_class = [model.fit(matrix.Z[:, :, c], matrix.rows.y == c).predict(matrix.Z[:, :, c]) for c in range(3)]
    assert_allclose(fit("mlr", matrix).predict(matrix.Z, None), (by_class / np.sum(by_class, axis=0)).T)


def test_a_model_tree_learns_where_to_trust_a_member():
    def regional(seed):
        """The first member is right only where the second is high, and the wrong way round elsewhere."""
        matrix = made_up(2, n=400, members=2, seed=seed)
        Z = matrix.Z.copy()
        Z[:, 0] = np.where(Z[:, 1, :1] > 0.3, Z[:, 0], 1 - Z[:, 0])
        return replace(matrix, Z=Z)

    new = regional(1)
    tree, line = (fit(name, regional(0)).predict(new.Z, None) for name in ("model_tree", "mlr"))
    assert METRICS["accuracy"].score(new.rows, tree) > METRICS["accuracy"].score(new.rows, line) + 0.05


@pytest.mark.parametrize("name", ["nnls", "lasso"])
def test_every_row_is_cross_validated_after_leave_one_out(name):
    matrix = made_up(n=30)
    matrix = replace(matrix, folds=leave_one_out(matrix.rows))
    assert_sound(cross_validate(meta_for(name, matrix), matrix), matrix)
