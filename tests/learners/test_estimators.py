"""The estimators that scikit-learn lacks, against its nearest ones and against closed forms."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn import gaussian_process
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from stacklab.core.rows import Rows
from stacklab.learners.calibration import calibrate
from stacklab.learners.estimators.gaussian_process import GaussianProcessRegressor, _Likelihood
from stacklab.learners.estimators.kernels import KernelRidgeRegressor
from stacklab.learners.estimators.networks import NetworkClassifier, NetworkRegressor
from stacklab.learners.estimators.subsets import BestSubsets
from stacklab.learners.estimators.trees import PrunedSubtrees
from stacklab.learners.estimators.whitening import whitened, whitening
from stacklab.tasks.classification.task import Classification

RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 120, 4))
WEIGHT = RNG.integers(1, 4, 120).astype(float)


def curve(rows):
    return np.sin(2 * rows[:, 0]) + rows[:, 1] / 2


Y = curve(X) + RNG.normal(size=120) / 10


@pytest.mark.parametrize(("kernel", "distance"), [("rbf", "sqeuclidean"), ("laplacian", "cityblock")])
def test_kernel_ridge_matches_scikit_learn_on_the_centred_target(kernel, distance):
    mean, gamma = np.average(Y, weights=WEIGHT), 0.7 / cdist(X, X, distance).mean()
    theirs = KernelRidge(alpha=0.3, kernel=kernel, gamma=gamma).fit(X, Y - mean, WEIGHT)
    ours = KernelRidgeRegressor(0.3, 0.7, kernel).fit(X, Y, WEIGHT)
    assert_allclose(ours.predict(NEW), theirs.predict(NEW) + mean, atol=1e-9)


def test_landmarks_that_span_the_rows_give_the_exact_model():
    repeated, y = np.tile(X[:8], (15, 1)), Y
    exact, approximate = (KernelRidgeRegressor(landmarks=count, random_state=0) for count in (None, 80))
    assert_allclose(*(model.fit(repeated, y, WEIGHT).predict(NEW) for model in (exact, approximate)), atol=1e-7)


def test_the_gaussian_process_has_scikit_learns_likelihood():
    likelihood, theta = _Likelihood("matern", [(X, Y[:, None], np.ones(120))], 1e9), RNG.normal(size=7) / 2
    scales, signal, noise = likelihood.unpack(theta)
    kernel = signal * gaussian_process.kernels.Matern(1 / scales, nu=1.5)
    theirs = gaussian_process.GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(X, Y)
    per_row = -theirs.log_marginal_likelihood_value_ / 120 - np.log(2 * np.pi) / 2
    assert likelihood.loss_and_gradient(theta)[0] == pytest.approx(10 * per_row)


@pytest.mark.parametrize("kernel", ["matern", "laplacian"])
def test_the_likelihoods_gradient_is_its_slope(kernel):
    targets = np.column_stack([Y, X[:, 2]])
    likelihood = _Likelihood(
        kernel, [(X[part], targets[part], WEIGHT[part]) for part in np.split(np.arange(120), 2)], 1
    )
    theta = np.linspace(-1, 0.5, 7)
    slope = approx_fprime(theta, lambda point: likelihood.loss_and_gradient(point)[0], 1e-4)
    assert_allclose(likelihood.loss_and_gradient(theta)[1], slope, atol=0.01)


@pytest.mark.parametrize("kernel", ["matern", "laplacian"])
def test_the_gaussian_process_finds_the_features_that_matter(kernel):
    model = GaussianProcessRegressor(kernel, random_state=0).fit(X, Y)
    assert model.scales_[:2].min() > 2 * model.scales_[2:].max()
    assert model.score(NEW, curve(NEW)) > 0.93


@pytest.mark.parametrize("rows", [3, 120])
def test_whitened_features_are_uncorrelated(rows):
    mixed = (X @ RNG.normal(size=(4, 4)))[:rows]
    covariance = np.cov(whitened(mixed, whitening(mixed, 0)), rowvar=False, ddof=0)
    assert_allclose(np.linalg.eigvalsh(covariance)[::-1][: min(4, rows - 1)], 1, atol=1e-4)


def test_the_networks_gradient_is_the_slope_of_its_squared_error():
    network = NetworkRegressor(width=5, steps=3, random_state=0).fit(X, Y)
    arrays = [array.astype(float) for pair in zip(network.weights_, network.biases_, strict=True) for array in pair]
    network.weights_, network.biases_ = arrays[::2], arrays[1::2]
    gradients, share = [np.zeros_like(array) for array in arrays], WEIGHT[:, None] / 120
    network._backpropagate(X, Y[:, None], share, [1.0, 1.0], gradients)
    for array, gradient in zip(arrays, gradients, strict=True):

        def loss(values, array=array):
            kept, array.flat = array.copy(), values
            error = share[:, 0] @ (network.predict(X) - Y) ** 2 / 2
            array[:] = kept
            return error

        assert_allclose(gradient.ravel(), approx_fprime(array.flatten(), loss), atol=1e-5)


def test_the_network_learns_what_no_line_can():
    points, new = np.random.default_rng(1).uniform(-2, 2, size=(2, 400, 2))
    network = NetworkClassifier(random_state=0).fit(points, np.where(points.prod(axis=1) > 0, "same", "other"))
    assert network.score(new, np.where(new.prod(axis=1) > 0, "same", "other")) > 0.93


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_best_subsets_match_a_plain_search(size):
    fits = {kept: LinearRegression().fit(X[:, kept], Y, WEIGHT) for kept in combinations(range(4), size)}
    best = max(fits, key=lambda kept: fits[kept].score(X[:, kept], Y, WEIGHT))
    assert_allclose(BestSubsets().fit(X, Y, WEIGHT).predict(NEW)[:, size - 1], fits[best].predict(NEW[:, best]))


def test_pruned_subtrees_match_scikit_learns_pruning():
    ours = PrunedSubtrees(max_leaves=50, min_samples_leaf=8, random_state=0).fit(X, Y).predict(X)
    tree = DecisionTreeRegressor(min_samples_leaf=8, random_state=0)
    for alpha in tree.cost_complexity_pruning_path(X, Y).ccp_alphas:
        tree.set_params(ccp_alpha=alpha + 1e-12).fit(X, Y)
        assert_allclose(ours[:, tree.get_n_leaves() - 1], tree.predict(X))


def test_calibration_recovers_the_true_probabilities():
    rng = np.random.default_rng(0)
    score = rng.normal(size=20_000)
    truth = expit(3 * score - 1)
    rows = Rows(None, (rng.random(len(score)) < truth).astype(int), Classification(np.array(["no", "yes"])))
    output = np.column_stack([-score, score])[:, None]
    assert_allclose(calibrate(rows, output, from_scores=True).apply(output)[:, 0, 1], truth, atol=0.02)
