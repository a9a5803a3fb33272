"""The first stage: fitting a stack's layers, each cross-fitted on the one below with the same folds."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from stacklab.core.folds import first_repeat, is_in_sample, restrict
from stacklab.core.rows import Features, Rows, SharedFeatures
from stacklab.core.seeds import derive_seed
from stacklab.core.task import Task
from stacklab.preprocessing.encoding import side_by_side
from stacklab.stacking.members import Done, Layer, all_members, assemble, failures, plan_units
from stacklab.stacking.predictions import MemberPredictions
from stacklab.stacking.spec import FEATURE, StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import Unit, UnitResult
from stacklab.stacking.variants import Variants

Finished = Generator[tuple[int, UnitResult], None, None]
"""Each unit's position and result, as they finish. Closing it cancels the rest."""
RunUnits = Callable[[list[Unit]], Finished]


@dataclass
class FirstStage:
    """The layers fitted on one split so far, from the bottom up."""

    spec: StackSpec
    data: SplitData
    layers: list[Layer] = field(default_factory=list)
    done: Done = field(default_factory=list)

    @property
    def predicted(self) -> np.ndarray:
        """The positions of the training rows that the top layer predicts."""
        positions = np.arange(len(self.data.rows))
        for layer in self.layers:
            positions = positions[layer.predicted]
        return positions

    def next_data(self) -> SplitData:
        """What the next layer's learners get."""
        return self._above_top() if self.layers else self.data

    def add_layer(self, done: Done) -> None:
        self.done += done
        self.layers.append(assemble(done, self.spec))

    def predictions(self, test_rows: Rows | None = None) -> MemberPredictions:
        """All that the second stage gets."""
        data, predicted = self.data, self.predicted
        features = self._passed_through if self.spec.passthrough is True else lambda _: None
        return MemberPredictions(
            layers=[layer.members for layer in self.layers],
            oof=np.concatenate([self._oof(depth) for depth in range(len(self.layers))], axis=1),
            rows=data.rows.take(predicted).with_features(features(data.train[predicted])),
            folds=restrict(first_repeat(data.folds), predicted),
            seed=derive_seed(data.seed, "meta"),
            every_layer=self.spec.every_layer,
            in_sample=is_in_sample(data.folds),
            test=all_members(layer.test for layer in self.layers),
            varied=all_members(layer.varied for layer in self.layers),
            variants=data.variants,
            test_rows=None if test_rows is None else test_rows.with_features(features(data.test)),
        )

    def records(self) -> dict[str, list[dict]]:
        """Its rows of the tables `members`, `trials`, `studies` and `failures`."""
        members = (member for layer in self.layers for member in layer.members)
        units = [({"learner": unit.learner.name, "fold": unit.label}, result) for unit, result in self.done]
        return {
            "members": [{"member": member.name, **vars(member)} for member in members],
            "trials": [unit | trial for unit, result in units for trial in result.trials],
            "studies": [unit | study for unit, result in units for study in result.studies],
            "failures": failures(self.done),
        }

    @property
    def spaces(self) -> dict[str, dict[str, Any]]:
        """By learner, what its studies searched."""
        return {unit.learner.name: result.space for unit, result in self.done if result.space}

    def _oof(self, depth: int) -> np.ndarray:
        oof = self.layers[depth].oof
        for layer in self.layers[depth + 1 :]:
            oof = oof[layer.predicted]
        return oof

    def _passed_through(self, positions: np.ndarray | None) -> Features:
        return self.data.features.take(positions) if self.spec.passthrough and positions is not None else None

    def _above_top(self) -> SplitData:
        data, top, predicted = self.data, self.layers[-1], self.predicted
        positions, below, test = data.train[predicted], top.oof, None
        if data.test is not None and top.test is not None:
            positions, below = np.r_[positions, data.test], np.concatenate([below, top.test])
            test = np.arange(len(predicted), len(positions))
        features = SharedFeatures(layer_input(data.rows.task, below, self._passed_through(positions)))
        rows, folds = data.rows.take(predicted), restrict(data.folds, predicted)
        return SplitData(features, np.arange(len(rows)), test, rows, folds, data.seed, variants=self._top_variants())

    def _top_variants(self) -> Variants | None:
        data, varied = self.data, self.layers[-1].varied
        if data.variants is None or varied is None:
            return None
        versions = zip(varied, data.variants.of(self._passed_through(data.test)), strict=True)
        _, *changed = (layer_input(data.rows.task, below, X) for below, X in versions)
        return Variants(dict(zip(data.variants.changes, changed, strict=True)))


def fit_members(
    spec: StackSpec, splits: Sequence[SplitData], run: RunUnits
) -> Generator[tuple[int, FirstStage], None, None]:
    """Each split's position and members, as soon as its units are in. A layer's units go to `run` in one batch."""
    stages = {number: FirstStage(spec, data) for number, data in enumerate(splits)}
    for depth in range(len(spec.layers)):
        plans = {number: plan_units(spec.layers[depth], stage.next_data(), spec) for number, stage in stages.items()}
        with closing(run([unit for units in plans.values() for unit in units])) as finished:
            for number, done in _by_split(plans, finished):
                stages[number].add_layer(done)
                if depth == len(spec.layers) - 1:
                    yield number, stages.pop(number)


def layer_input(task: Task, below: np.ndarray, X: Features | None) -> Features:
    """The features of an extra layer: the members below, then any original features that pass through."""
    table = pd.DataFrame(task.as_features(below)).add_prefix("member ")
    if X is None:
        return table
    if sparse.issparse(X):
        return side_by_side(table.to_numpy(), X)
    original = pd.DataFrame(X).infer_objects().reset_index(drop=True)
    return pd.concat([table, original.add_prefix(FEATURE)], axis=1)


def _by_split(plans: dict[int, list[Unit]], finished: Finished) -> Iterator[tuple[int, Done]]:
    owners = [(number, place) for number, units in plans.items() for place in range(len(units))]
    arrived: dict[int, dict[int, UnitResult]] = {number: {} for number in plans}
    for position, result in finished:
        number, place = owners[position]
        arrived[number][place] = result
        if len(arrived[number]) == len(plans[number]):
            results = arrived.pop(number)
            yield number, [(unit, results[place]) for place, unit in enumerate(plans.pop(number))]
