"""The network with embeddings: its gradients, and what the embeddings are for."""

import numpy as np
from numpy.testing import assert_allclose

from stacklab.learners.estimators import NetworkRegressor, PeriodicNetworkRegressor
from stacklab.learners.estimators.network_layers import Body, Categories, Waves


def test_every_gradient_equals_the_difference_quotient():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(3, 9)), rng.normal(size=(2, 9)), rng.integers(4, size=(2, 9))
    body = Body.drawn(Waves.drawn(2, 0.5, rng), Categories.drawn(4, rng), inputs, [5, 4, 2], rng)
    body.drop_out([2.0 * rng.integers(2, size=(5, 9)), None])
    for each in body.parameters:
        each.values += rng.normal(0, 0.3, each.values.shape)
        each.gradient = np.zeros_like(each.values)
    body.backward(body.forward(*inputs).copy())
    for each in body.parameters:
        direction, usual, losses = rng.normal(size=each.values.shape), each.values, []
        for step in (1e-6, -1e-6):
            each.values = usual + step * direction
            losses.append(np.sum(body.forward(*inputs) ** 2) / 2)
        each.values = usual
        assert_allclose(np.vdot(each.gradient, direction), (losses[0] - losses[1]) / 2e-6, rtol=1e-5)


def test_it_follows_ripples_that_the_plain_network_misses():
    X = np.random.default_rng(0).uniform(-2, 2, (1000, 3))
    y = np.sin(7 * X).sum(axis=1)
    networks = (
        NetworkRegressor(width=32, random_state=0),
        PeriodicNetworkRegressor(32, 2, frequency=1.0, random_state=0),
    )
    plain, periodic = (each.fit(X[:600], y[:600]).score(X[600:], y[600:]) for each in networks)
    assert plain < 0.5 < 0.95 < periodic


def test_categories_are_embedded_weights_count_and_a_new_category_is_ordinary():
    rng = np.random.default_rng(0)
    effects, codes = rng.normal(size=30), np.tile(np.arange(30.0), 20)[:, None]
    is_false = np.arange(600) >= 450
    y = np.where(is_false, 3.0, effects[codes[:, 0].astype(int)])
    network = PeriodicNetworkRegressor(32, 2, random_state=0).fit(
        codes, y, np.where(is_false, 1e-6, 1), categorical=[0]
    )
    assert_allclose(network.predict(codes[:30]), effects, atol=0.15)
    assert abs(network.predict(np.array([[-1.0]]))[0] - effects.mean()) < 1
