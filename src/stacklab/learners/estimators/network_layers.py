"""The layers of the periodic network, each with its own gradient, and the optimiser that trains them.

Activations have the shape (features, rows), so that NumPy's inner loops run along the longer side.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

FLOAT = np.float32
_WAVES, _FEATURES_OF_WAVES = 16, 3
_FEATURES_OF_A_CATEGORY = 8
_STEEPNESS = 0.6
"""With this, the activation's sigmoid gives nearly the shape of Mish."""
_SLOW, _FAST = 0.1, 6.0
"""Factors on the learning rate."""


@dataclass(eq=False)
class Parameter:
    values: np.ndarray
    pace: float = 1.0
    """A factor on its learning rate."""
    decay: float = 1.0
    """A factor on its weight decay."""
    gradient: np.ndarray = field(init=False)


class Adam:
    """It turns all parameters into views on one array, so that a step is a handful of operations."""

    MOMENTUM, MEMORY = 0.9, 0.95

    def __init__(self, parameters: Sequence[Parameter]) -> None:
        sizes = [each.values.size for each in parameters]
        self.values = np.concatenate([each.values.ravel() for each in parameters], dtype=FLOAT)
        self._pace = np.repeat(np.array([each.pace for each in parameters], FLOAT), sizes)
        self._decay = np.repeat(np.array([each.decay for each in parameters], FLOAT), sizes)
        self._gradient, self._mean, self._square, self._spare = np.zeros((4, len(self.values)), FLOAT)
        self._steps = 0
        for each, end, size in zip(parameters, np.cumsum(sizes), sizes, strict=True):
            each.gradient = self._gradient[end - size : end].reshape(each.values.shape)
            each.values = self.values[end - size : end].reshape(each.values.shape)

    def step(self, rate: float, weight_decay: float) -> None:
        gradient, spare = self._gradient, self._spare
        self._steps += 1
        gradient += 1e-12  # Otherwise the averages of unused inputs become subnormal numbers, which are slow.
        self._mean *= self.MOMENTUM
        self._mean += gradient
        self._square *= self.MEMORY
        self._square += np.square(gradient, out=spare)
        # These are sums, and not averages, which saves two passes. The factor makes up for it.
        factor = math.sqrt((1 - self.MEMORY**self._steps) / (1 - self.MEMORY))
        factor *= (1 - self.MOMENTUM) / (1 - self.MOMENTUM**self._steps)
        np.sqrt(self._square, out=spare)
        spare += 1e-8
        np.divide(self._mean, spare, out=spare)
        spare *= self._pace
        spare *= rate * factor
        self.values -= spare
        np.multiply(self.values, self._decay, out=spare)
        spare *= rate * weight_decay
        self.values -= spare


class Waves:
    """Describes each number by a few learned sums of cosines, which can follow sharp and repeating effects."""

    def __init__(self, frequencies: np.ndarray, phases: np.ndarray, mix: np.ndarray, offsets: np.ndarray) -> None:
        self.parameters = [Parameter(each, _SLOW, _SLOW) for each in (frequencies, phases, mix, offsets)]

    @classmethod
    def drawn(cls, numbers: int, frequency: float, rng: np.random.Generator) -> "Waves":
        bound = 1 / math.sqrt(_WAVES)
        return cls(
            rng.normal(0, frequency, (numbers, _WAVES, 1)),
            rng.uniform(-math.pi, math.pi, (numbers, _WAVES, 1)),
            rng.uniform(-bound, bound, (numbers, _FEATURES_OF_WAVES, _WAVES)),
            rng.uniform(-bound, bound, (numbers, _FEATURES_OF_WAVES, 1)),
        )

    def forward(self, numbers: np.ndarray) -> np.ndarray:
        frequencies, phases, mix, offsets = (each.values for each in self.parameters)
        self._turns = 2 * math.pi * numbers
        self._angles = frequencies * self._turns[:, None]
        self._angles += phases
        self._cosines = np.cos(self._angles)
        return (mix @ self._cosines + offsets).reshape(-1, numbers.shape[1])

    def backward(self, error: np.ndarray) -> None:
        frequencies, phases, mix, offsets = self.parameters
        error = error.reshape(-1, _FEATURES_OF_WAVES, error.shape[1])
        error.sum(axis=2, keepdims=True, out=offsets.gradient)
        np.matmul(error, self._cosines.swapaxes(1, 2), out=mix.gradient)
        by_angle = -mix.values.swapaxes(1, 2) @ error
        by_angle *= np.sin(self._angles, out=self._angles)
        np.matmul(by_angle, np.ones((error.shape[2], 1), FLOAT), out=phases.gradient)
        np.matmul(by_angle, self._turns[:, :, None], out=frequencies.gradient)


class Categories:
    """A learned vector for each category. The categories of all columns are numbered in one sequence."""

    def __init__(self, vectors: np.ndarray) -> None:
        self.parameters = [Parameter(vectors)]

    @classmethod
    def drawn(cls, count: int, rng: np.random.Generator) -> "Categories":
        """The vectors start small, so that a rare category is like a new one until the rows say otherwise."""
        vectors = rng.normal(0, 0.1, (_FEATURES_OF_A_CATEGORY, count + 1))
        vectors[:, -1] = 0  # For a new category.
        return cls(vectors)

    def forward(self, codes: np.ndarray) -> np.ndarray:
        self._codes = codes
        return self.parameters[0].values[:, codes].reshape(-1, codes.shape[1])

    def backward(self, error: np.ndarray) -> None:
        gradient = self.parameters[0].gradient
        for feature, own in enumerate(error.reshape(len(gradient), -1)):
            gradient[feature] = np.bincount(self._codes.ravel(), own, gradient.shape[1])


class Scales:
    """A learned factor for each input, with which the network can ignore a useless one."""

    def __init__(self, scales: np.ndarray) -> None:
        self.parameters = [Parameter(scales, _FAST, _FAST)]

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        self._inputs = inputs
        return inputs * self.parameters[0].values

    def backward(self, error: np.ndarray) -> np.ndarray:
        self.parameters[0].gradient[:, 0] = np.vecdot(error, self._inputs)
        return error * self.parameters[0].values


class Linear:
    """Its weights learn more slowly the more inputs it has, so that one learning rate suits any table."""

    def __init__(self, weights: np.ndarray, biases: np.ndarray) -> None:
        self.parameters = [Parameter(weights, 1 / math.sqrt(weights.shape[1])), Parameter(biases, _SLOW, 0.0)]

    @classmethod
    def drawn(cls, inputs: np.ndarray, width: int, rng: np.random.Generator) -> "Linear":
        """On these inputs, each output has a spread of 1 and is 0 somewhere among the rows."""
        weights = rng.normal(size=(width, len(inputs)))
        spread = (weights @ inputs).std(axis=1, keepdims=True)
        weights /= np.where(spread > 1e-3, spread, math.sqrt(len(inputs)))
        among_rows = inputs[:, rng.integers(inputs.shape[1], size=(width, 3))].mean(axis=2)
        return cls(weights, -np.vecdot(weights, among_rows.T)[:, None])

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        self._inputs = inputs
        outputs = self.parameters[0].values @ inputs
        outputs += self.parameters[1].values
        return outputs

    def backward(self, error: np.ndarray) -> np.ndarray:
        weights, biases = self.parameters
        np.matmul(error, self._inputs.T, out=weights.gradient)
        np.matmul(error, np.ones((error.shape[1], 1), FLOAT), out=biases.gradient)
        return weights.values.T @ error


class Bend:
    """A smooth rectifier, of which each unit learns how much to use: x - bend * x * sigmoid(-1.2 x)."""

    def __init__(self, bends: np.ndarray) -> None:
        self.parameters = [Parameter(bends, _SLOW, 0.0)]
        self.kept: np.ndarray | None = None
        """Dropout's factor for each output, while the network is trained."""

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        self._gate = np.tanh(inputs * _STEEPNESS)
        self._gate *= -0.5
        self._gate += 0.5
        self._cut = inputs * self._gate
        inputs -= self.parameters[0].values * self._cut
        return inputs if self.kept is None else np.multiply(inputs, self.kept, out=inputs)

    def backward(self, error: np.ndarray) -> np.ndarray:
        if self.kept is not None:
            error *= self.kept
        self.parameters[0].gradient[:, 0] = -np.vecdot(error, self._cut)
        slope = 1 - self._gate
        slope *= self._cut
        slope *= 2 * _STEEPNESS
        slope -= self._gate
        slope *= self.parameters[0].values
        slope += 1
        return np.multiply(error, slope, out=error)


class Body:
    """The layers in their order. The input is the plain columns, the numbers that get waves, and the categories."""

    def __init__(self, waves: Waves, categories: Categories, layers: list[Scales | Linear | Bend]) -> None:
        self.waves, self.categories, self.layers = waves, categories, layers

    @classmethod
    def drawn(
        cls,
        waves: Waves,
        categories: Categories,
        sample: Sequence[np.ndarray],
        widths: list[int],
        rng: np.random.Generator,
    ) -> "Body":
        """`widths` ends with that of the output. The first weights are scaled to suit the `sample` of inputs."""
        body = cls(waves, categories, [])
        body.layers.append(Scales(np.ones((len(body.forward(*sample)), 1))))
        for width in widths[:-1]:
            body.layers += [Linear.drawn(body.forward(*sample), width, rng), Bend(np.ones((width, 1)))]
        inputs = len(body.forward(*sample))
        body.layers.append(Linear(np.zeros((widths[-1], inputs)), np.zeros((widths[-1], 1))))
        return body

    @classmethod
    def of(cls, arrays: list[list[np.ndarray]]) -> "Body":
        """The body whose `arrays` these are."""
        waves, categories, scales, *rest = arrays
        layers = [Bend(*own) if number % 2 else Linear(*own) for number, own in enumerate(rest)]
        return cls(Waves(*waves), Categories(*categories), [Scales(*scales), *layers])

    @property
    def parameters(self) -> list[Parameter]:
        return [each for part in self._parts for each in part.parameters]

    def arrays(self) -> list[list[np.ndarray]]:
        return [[each.values.copy() for each in part.parameters] for part in self._parts]

    def forward(self, plain: np.ndarray, numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
        blocks = [plain, self.waves.forward(numbers), self.categories.forward(codes)]
        self._ends = np.cumsum([len(block) for block in blocks])
        values = np.concatenate(blocks)
        for layer in self.layers:
            values = layer.forward(values)
        return values

    def backward(self, error: np.ndarray) -> None:
        for layer in reversed(self.layers):
            error = layer.backward(error)
        self.waves.backward(error[self._ends[0] : self._ends[1]])
        if len(of_categories := error[self._ends[1] :]):
            self.categories.backward(of_categories)

    def drop_out(self, factors: Sequence[np.ndarray | None]) -> None:
        """Set the factors for each hidden layer's outputs."""
        for bend, own in zip((each for each in self.layers if isinstance(each, Bend)), factors, strict=True):
            bend.kept = own

    @property
    def _parts(self) -> list[Waves | Categories | Scales | Linear | Bend]:
        return [self.waves, self.categories, *self.layers]
