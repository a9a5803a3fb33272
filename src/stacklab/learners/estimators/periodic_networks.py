"""A network with periodic embeddings of numbers, after RealMLP (Holzmüller, Grinsztajn and Steinwart, 2024).

It is written in NumPy, because torch would be by far the largest part of an install.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from stacklab.learners.cost import Cost
from stacklab.learners.estimators import public
from stacklab.learners.estimators.network_layers import FLOAT, Adam, Body, Categories, Waves

Labelled = tuple[np.ndarray, np.ndarray, np.ndarray | None]
"""Features, targets and weights."""

_CYCLES = 4
"""The learning rate rises and falls so often. Each cycle is twice as long as the one before."""
_CHECKS_A_CYCLE = 12
_FEWEST_CYCLES, _NEARLY_THE_END = 3, _CYCLES - 0.25
_SMALLEST_BATCH, _LARGEST_BATCH, _BATCHES_AN_EPOCH = 64, 256, 8
_ROWS_AT_ONCE = 1024
_MOST_ROWS_TO_STOP_ON = 10_000
_SPARE_MASKS = 512


class _Stopping(NamedTuple):
    rows: Labelled | None
    patience: int
    """It counts cycles."""
    stages: list[np.ndarray] | None
    """At each check, this gets what the network would predict for the rows if that check were the best."""


class _PeriodicNetwork(BaseEstimator):
    """`steps` is the length of a fit on 1,000 rows. It grows with the square root of the rows.

    `frequency` is the spread of the embedding's first frequencies. Higher ones suit a target with fine detail.

    A fit that stops early keeps its best weights. One that runs to its end keeps its last weights too, and averages the
    two predictions. Alone the last are worse, but they hold detail that the mean over several folds' fits can use.
    """

    def __init__(
        self,
        width: int = 128,
        depth: int = 3,
        steps: int = 500,
        learning_rate: float = 0.04,
        weight_decay: float = 0.02,
        dropout: float = 0.15,
        frequency: float = 0.2,
        random_state: int | None = None,
    ) -> None:
        self.width = width
        self.depth = depth
        self.steps = steps
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.dropout = dropout
        self.frequency = frequency
        self.random_state = random_state

    @property
    def fit_cost(self) -> Cost:
        size = 0.3 + 0.7 * (self.width / 128) ** 1.5 * self.depth / 3
        length = (self.steps / 400) ** 0.65  # The longer a fit may be, the likelier it is to stop early.
        return Cost(0.06, 0.45 * length * size, rows=0.68, columns=0.35, predict=0.003 * size)

    def _link(self, output: np.ndarray) -> np.ndarray:
        """For both squared error and log loss, the gradient with respect to the output is this minus the target."""
        return output

    def _losses(self, output: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return ((output - Y) ** 2).sum(axis=0)

    def _train(self, fit: Labelled, categorical: Sequence[int], stopping: _Stopping) -> Self:
        X, Y, _ = fit
        rng = np.random.default_rng(self.random_state)
        self._learn_columns(X, categorical)
        body = self._new_body(X, Y.shape[1], rng)
        take_step = self._stepper(body, Adam(body.parameters), fit, rng)
        shortest = self.steps * math.sqrt(len(X) / 1000) / (2**_CYCLES - 1)
        best, best_moment = math.inf, 0.0
        for cycle in range(_CYCLES):
            steps = max(_CHECKS_A_CYCLE, round(shortest * 2**cycle))
            for part in np.array_split(cycle + (np.arange(steps) + 0.5) / steps, _CHECKS_A_CYCLE):
                for moment in part.tolist():
                    take_step(moment)
                if (loss := self._check(body, stopping)) < best:
                    best, best_moment, self.snapshots_ = loss, part[-1], [body.arrays()]
            is_early = _FEWEST_CYCLES <= cycle + 1 < _CYCLES
            if best < math.inf and is_early and cycle - math.floor(best_moment) >= stopping.patience:
                return self
        if best == math.inf:
            self.snapshots_ = [body.arrays()]
        elif best_moment < _NEARLY_THE_END:
            self.snapshots_.append(body.arrays())
        if stopping.stages:
            stopping.stages[:] = [(stage + stopping.stages[-1]) / 2 for stage in stopping.stages]
        return self

    def _learn_columns(self, X: np.ndarray, categorical: Sequence[int]) -> None:
        self.categorical_ = np.array(categorical, dtype=int)
        self.plain_ = np.setdiff1d(np.arange(X.shape[1]), self.categorical_)
        between = np.greater(X, X.min(axis=0)) & np.less(X, X.max(axis=0))
        self.numbers_ = self.plain_[between.any(axis=0)[self.plain_]]  # Waves add nothing to a column of two values.
        self.counts_ = X[:, self.categorical_].max(axis=0).astype(int) + 1

    def _inputs(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each has a row for each row of X. A new category gets the code -1."""
        codes, starts = X[:, self.categorical_].astype(int), np.cumsum(self.counts_) - self.counts_
        codes = np.where((codes >= 0) & (codes < self.counts_), codes + starts, -1)
        return X[:, self.plain_].astype(FLOAT, order="C"), X[:, self.numbers_].astype(FLOAT, order="C"), codes

    def _new_body(self, X: np.ndarray, outputs: int, rng: np.random.Generator) -> Body:
        sample = [part.T for part in self._inputs(X[rng.permutation(len(X))[:_ROWS_AT_ONCE]])]
        waves, categories = (
            Waves.drawn(len(self.numbers_), self.frequency, rng),
            Categories.drawn(self.counts_.sum(), rng),
        )
        return Body.drawn(waves, categories, sample, [*[self.width] * self.depth, outputs], rng)

    def _stepper(self, body: Body, optimiser: Adam, fit: Labelled, rng: np.random.Generator) -> Callable[[float], None]:
        """A function that trains on the next batch. It is given the moment, which counts cycles."""
        X, Y, weight = fit
        inputs, Y = self._inputs(X), Y.astype(FLOAT)
        size = min(len(X), _LARGEST_BATCH, max(_SMALLEST_BATCH, len(X) // _BATCHES_AN_EPOCH))
        share = ((np.ones(len(X)) if weight is None else weight / weight.mean()) / size).astype(FLOAT)
        batches = _batches(len(X), size, rng)
        # Each step takes its dropout from a random place in one table. Drawing it anew would double the time.
        lots = rng.random((self.width + _SPARE_MASKS, size), FLOAT)

        def step(moment: float) -> None:
            batch, strength = next(batches), _regularisation_at(moment)
            dropout = self.dropout * strength
            starts = rng.integers(_SPARE_MASKS, size=self.depth)
            if dropout:
                body.drop_out([(lots[at : at + self.width] >= dropout) * FLOAT(1 / (1 - dropout)) for at in starts])
            output = body.forward(*(np.ascontiguousarray(part[batch].T) for part in inputs))
            body.backward((self._link(output) - Y[batch].T) * share[batch])
            optimiser.step(self.learning_rate * math.sin(math.pi * moment) ** 2, self.weight_decay * strength)
            body.drop_out([None] * self.depth)

        return step

    def _check(self, body: Body, stopping: _Stopping) -> float:
        """The loss on the rows to stop on."""
        if stopping.rows is None:
            return math.inf
        X, Y, weight = stopping.rows
        every = math.ceil(len(X) / _MOST_ROWS_TO_STOP_ON)
        output = self._output(X[::every], body)
        if stopping.stages is not None:
            stopping.stages.append(self._link(output).T)
        losses = self._losses(output, Y[::every].T)
        return float(np.average(losses, weights=None if weight is None else weight[::every]))

    def _predictions(self, X: np.ndarray) -> np.ndarray:
        """Of shape (rows, outputs)."""
        return np.mean([self._link(self._output(X, Body.of(arrays))) for arrays in self.snapshots_], axis=0).T

    def _output(self, X: np.ndarray, body: Body) -> np.ndarray:
        """Of shape (outputs, rows)."""
        blocks = np.array_split(np.asarray(X), math.ceil(len(X) / _ROWS_AT_ONCE))
        inputs = ([np.ascontiguousarray(part.T) for part in self._inputs(block)] for block in blocks)
        return np.hstack([body.forward(*parts) for parts in inputs], dtype=float)


@public
class PeriodicNetworkRegressor(RegressorMixin, _PeriodicNetwork):
    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        sample_weight: np.ndarray | None = None,
        categorical: Sequence[int] = (),
        stop_on: Labelled | None = None,
        patience: int = _CYCLES,
        stages: list[np.ndarray] | None = None,
    ) -> Self:
        """`categorical` has the positions of the columns of codes. The other arguments are for stopping early."""
        self.range_ = float(y.min()), float(y.max())
        stop_on = stop_on and (stop_on[0], stop_on[1][:, None], stop_on[2])
        return self._train((X, y[:, None], sample_weight), categorical, _Stopping(stop_on, patience, stages))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.clip(self._predictions(X)[:, 0], *self.range_)


@public
class PeriodicNetworkClassifier(ClassifierMixin, _PeriodicNetwork):
    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        sample_weight: np.ndarray | None = None,
        categorical: Sequence[int] = (),
        stop_on: Labelled | None = None,
        patience: int = _CYCLES,
        stages: list[np.ndarray] | None = None,
    ) -> Self:
        """`categorical` has the positions of the columns of codes. The other arguments are for stopping early."""
        self.classes_ = np.unique(y)
        stop_on = stop_on and (stop_on[0], stop_on[1][:, None] == self.classes_, stop_on[2])
        rows = X, y[:, None] == self.classes_, sample_weight
        return self._train(rows, categorical, _Stopping(stop_on, patience, stages))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._predictions(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self._predictions(X).argmax(axis=1)]

    def _link(self, output: np.ndarray) -> np.ndarray:
        return softmax(output, axis=0)

    def _losses(self, output: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return -(Y * log_softmax(output, axis=0)).sum(axis=0)


def _regularisation_at(moment: float) -> float:
    """Full for the first half of the steps, and then falling to 0."""
    cycle = math.floor(moment)
    done = (2**cycle * (1 + moment - cycle) - 1) / (2**_CYCLES - 1)
    return math.cos(math.pi * max(0.0, done - 0.5)) ** 2


def _batches(rows: int, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    while True:
        yield from rng.permutation(rows)[: rows // size * size].reshape(-1, size)
