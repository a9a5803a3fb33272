"""A whole stack, fitted, that predicts new rows."""

from dataclasses import dataclass

import numpy as np

from stacklab.core.errors import warn
from stacklab.core.rows import Features
from stacklab.stacking.combining import Combiner, fit_combiner, matrix_of
from stacklab.stacking.layers import ComputeAll, Tower, fit_towers, layer_input
from stacklab.stacking.members import FittedLayer, SplitData, failures
from stacklab.stacking.meta.base import Matrix, MetaLearner
from stacklab.stacking.spec import Design


@dataclass(frozen=True)
class FittedStack:
    """Saved models hold this class and the classes of its parts by name, so their fields are a stored format."""

    layers: list[FittedLayer]
    combiner: Combiner
    passthrough: bool
    classes: np.ndarray | None

    def members(self, X: Features) -> np.ndarray:
        """What the meta-learner is applied to, of shape (rows, members, width)."""
        predictions = self.layers[0].predict(X)
        for layer in self.layers[1:]:
            predictions = layer.predict(layer_input(predictions, X if self.passthrough else None))
        return predictions

    def predict(self, X: Features) -> np.ndarray:
        """Of shape (rows, width)."""
        return self.combiner.predict(self.members(X), X)


def fit_stack(
    design: Design, meta: MetaLearner, sample: SplitData, compute_all: ComputeAll
) -> tuple[FittedStack, Matrix, Tower]:
    """The stack, the matrix that its meta-learner was fitted on, and the work behind that."""
    [tower] = fit_towers(design, [sample], compute_all)
    for learner, failure in {failure["learner"]: failure for failure in reversed(failures(tower.done))}.items():
        warn(f"'{learner}' is left out of the stack. It failed in fold {failure['fold']}: {failure['message']}")
    matrix = matrix_of(tower, len(tower.layers) - 1, design.procedure.metric, passthrough=design.passthrough)
    layers = [layer.fitted for layer in tower.layers]
    return FittedStack(layers, fit_combiner(meta, matrix), design.passthrough, sample.rows.classes), matrix, tower
