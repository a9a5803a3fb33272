"""A small neural network with dropout, weight decay and a falling learning rate, which scikit-learn's lacks."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from stacklab.learners.cost import Cost
from stacklab.learners.estimators import public
from stacklab.learners.estimators.whitening import whitened, whitening

_FEWEST_EPOCHS = 12
_ROWS_AT_FULL_DECAY = 2000
_WARM_UP = 0.1
_SPARE_MASKS = 512


class _Network(BaseEstimator):
    """It takes `steps` steps of AdamW. On many rows it takes more steps, and uses less weight decay."""

    fit_cost = Cost(0.13, 0.04, columns=0.25, predict=0.004)

    weights_: list[np.ndarray]
    biases_: list[np.ndarray]

    def __init__(
        self,
        width: int = 128,
        depth: int = 2,
        steps: int = 400,
        learning_rate: float = 0.01,
        weight_decay: float = 0.5,
        dropout: float = 0.1,
        whiten: float | None = None,
        random_state: int | None = None,
    ) -> None:
        self.width = width
        self.depth = depth
        self.steps = steps
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.dropout = dropout
        self.whiten = whiten
        self.random_state = random_state

    def _link(self, output: np.ndarray) -> np.ndarray:
        """For both squared error and log loss, the gradient with respect to the output is this minus the target."""
        return output

    def _train(self, X: np.ndarray, Y: np.ndarray, weight: np.ndarray | None) -> Self:
        rng = np.random.default_rng(self.random_state)
        self.whitening_ = whitening(X, self.whiten)
        X, Y = whitened(X, self.whitening_).astype(np.float32), Y.astype(np.float32)
        share = (np.ones(len(X)) if weight is None else weight / weight.mean()).astype(np.float32)[:, None]
        size = min(len(X), max(64, min(256, len(X) // 64)))
        steps = max(self.steps, _FEWEST_EPOCHS * len(X) // size)
        optimiser = self._start([X.shape[1], *[self.width] * self.depth, Y.shape[1]], len(X), rng)
        # Each step takes its dropout masks from a random place in one table. Drawing new ones would double the time.
        masks = ((rng.random((size + _SPARE_MASKS, self.width)) >= self.dropout) / (1 - self.dropout)).astype(X.dtype)
        for step, batch in zip(range(steps), _batches(len(X), size, rng), strict=False):
            kept = [masks[start : start + size] for start in rng.integers(_SPARE_MASKS, size=self.depth)]
            self._backpropagate(X[batch], Y[batch], share[batch] / size, kept, optimiser.gradients)
            optimiser.step(self.learning_rate * min((step + 1) / _WARM_UP, (steps - step) / (1 - _WARM_UP)) / steps)
        self.weights_, self.biases_ = ([array.copy() for array in arrays] for arrays in (self.weights_, self.biases_))
        return self

    def _start(self, sizes: list[int], rows: int, rng: np.random.Generator) -> "_AdamW":
        shapes = [shape for inputs, outputs in pairwise(sizes) for shape in ((inputs, outputs), (outputs,))]
        optimiser = _AdamW(shapes, self.weight_decay * min(1.0, _ROWS_AT_FULL_DECAY / rows))
        self.weights_, self.biases_ = optimiser.parameters[::2], optimiser.parameters[1::2]
        for matrix, bias in zip(self.weights_[:-1], self.biases_, strict=False):
            matrix[:] = rng.normal(0, 1 / math.sqrt(len(matrix)), matrix.shape)
            bias[:] = rng.normal(0, 0.3, bias.shape)
        return optimiser

    def _backpropagate(
        self, X: np.ndarray, Y: np.ndarray, share: np.ndarray, masks: list[np.ndarray], gradients: list[np.ndarray]
    ) -> None:
        inputs, slopes = [X], []
        for matrix, bias, mask in zip(self.weights_, self.biases_, masks, strict=False):
            activation, slope = _gelu(inputs[-1] @ matrix + bias)
            inputs.append(activation * mask)
            slopes.append(slope * mask)
        error = (self._link(inputs[-1] @ self.weights_[-1] + self.biases_[-1]) - Y) * share
        for layer in range(self.depth, -1, -1):
            np.matmul(inputs[layer].T, error, out=gradients[2 * layer])
            error.sum(axis=0, out=gradients[2 * layer + 1])
            if layer:
                error = (error @ self.weights_[layer].T) * slopes[layer - 1]

    def _output(self, X: np.ndarray) -> np.ndarray:
        X = whitened(X, self.whitening_)
        for matrix, bias in zip(self.weights_[:-1], self.biases_, strict=False):
            X, _ = _gelu(X @ matrix + bias)
        return X @ self.weights_[-1] + self.biases_[-1]


@public
class NetworkRegressor(RegressorMixin, _Network):
    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        return self._train(X, y[:, None], sample_weight)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._output(X)[:, 0]


@public
class NetworkClassifier(ClassifierMixin, _Network):
    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_ = np.unique(y)
        return self._train(X, y[:, None] == self.classes_, sample_weight)

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """It gives logits, because its probabilities are overconfident until they are calibrated."""
        logits = self._output(X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self._output(X).argmax(axis=1)]

    def _link(self, output: np.ndarray) -> np.ndarray:
        return softmax(output, axis=1)


class _AdamW:
    """Parameters and gradients are views on one array each, so that a step is a handful of operations."""

    MOMENTUM, MEMORY = 0.9, 0.97

    def __init__(self, shapes: Sequence[tuple[int, ...]], weight_decay: float) -> None:
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        self._values, self._gradient, self._mean, self._square = np.zeros((4, ends[-1]), np.float32)
        self.parameters, self.gradients = (
            [part.reshape(shape) for part, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)]
            for flat in (self._values, self._gradient)
        )
        self._weight_decay, self._steps = weight_decay, 0

    def step(self, rate: float) -> None:
        self._steps += 1
        self._gradient += 1e-12  # Otherwise the averages of unused inputs become subnormal numbers, which are slow.
        self._mean += (1 - self.MOMENTUM) * (self._gradient - self._mean)
        self._square += (1 - self.MEMORY) * (self._gradient**2 - self._square)
        debiased = rate * math.sqrt(1 - self.MEMORY**self._steps) / (1 - self.MOMENTUM**self._steps)
        self._values *= 1 - rate * self._weight_decay
        self._values -= debiased * self._mean / (np.sqrt(self._square) + 1e-7)


def _gelu(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """x * sigmoid(1.7 x), and its slope."""
    gate = 0.5 + 0.5 * np.tanh(0.85 * values)
    activation = values * gate
    return activation, gate + 1.7 * activation * (1 - gate)


def _batches(rows: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from rng.permutation(rows)[: rows // size * size].reshape(-1, size)
