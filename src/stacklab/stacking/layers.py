"""Fitting a stack's layers, each cross-fitted on the one below with the same folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import sparse

from stacklab.core.folds import restrict
from stacklab.core.rows import Features, Rows
from stacklab.stacking.members import Layer, SplitData, assemble, plan_units
from stacklab.stacking.spec import Design
from stacklab.stacking.units import Unit, UnitResult

ComputeAll = Callable[[list[Unit]], list[UnitResult]]


@dataclass
class Tower:
    """The layers fitted on one sample, from the bottom up."""

    sample: SplitData
    layers: list[Layer] = field(default_factory=list)
    done: list[tuple[Unit, UnitResult]] = field(default_factory=list)

    @property
    def predicted(self) -> np.ndarray:
        """The positions of the training rows that the top layer predicts."""
        positions = np.arange(len(self.sample.rows))
        for layer in self.layers:
            positions = positions[layer.predicted]
        return positions

    def oof(self, depth: int) -> np.ndarray:
        """One layer's out-of-fold predictions, for the rows that the top layer predicts."""
        oof = self.layers[depth].oof
        for layer in self.layers[depth + 1 :]:
            oof = oof[layer.predicted]
        return oof


def fit_towers(design: Design, samples: Sequence[SplitData], compute_all: ComputeAll) -> list[Tower]:
    """Fit the design on every sample. Each layer's units, over all samples, go to `compute_all` in one batch."""
    towers = [Tower(sample) for sample in samples]
    for learners in design.layers:
        plans = [plan_units(learners, _next_sample(tower, design), design.procedure) for tower in towers]
        results = iter(compute_all([unit for units in plans for unit in units]))
        for tower, units in zip(towers, plans, strict=True):
            done = [(unit, next(results)) for unit in units]
            tower.done += done
            tower.layers.append(assemble(done, design.procedure))
    return towers


def layer_input(below: np.ndarray, X: Features | None) -> pd.DataFrame:
    """The features of an extra layer: the members below, then any original features that pass through."""
    table = pd.DataFrame(as_columns(below)).add_prefix("member ")
    if X is None:
        return table
    original = pd.DataFrame(X.toarray() if sparse.issparse(X) else X).infer_objects().reset_index(drop=True)
    return pd.concat([table, original.add_prefix("feature ")], axis=1)


def as_columns(predictions: np.ndarray) -> np.ndarray:
    """From (rows, members, width) to a matrix. Of two classes only the second is kept: the first adds nothing."""
    return (predictions[:, :, 1:] if predictions.shape[2] == 2 else predictions).reshape(len(predictions), -1)


def _next_sample(tower: Tower, design: Design) -> SplitData:
    sample = tower.sample
    if not tower.layers:
        return sample

    def above(rows: Rows, below: np.ndarray) -> Rows:
        return rows.with_features(layer_input(below, rows.X if design.passthrough else None))

    top = tower.layers[-1]
    return replace(
        sample,
        rows=above(sample.rows.take(tower.predicted), top.oof),
        folds=restrict(sample.folds, tower.predicted),
        test=None if sample.test is None or top.test is None else above(sample.test, top.test),
    )
