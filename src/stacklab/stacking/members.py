"""Which work units a layer of learners needs, and the members that their results make."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from stacklab.core.errors import StacklabError
from stacklab.core.folds import Fold, is_in_sample
from stacklab.core.rows import Features, SharedFeatures
from stacklab.core.seeds import derive_seed
from stacklab.learners.learner import Learner
from stacklab.learners.model import Model
from stacklab.learners.space import Params
from stacklab.preprocessing.encoding import as_table
from stacklab.stacking.spec import StackSpec
from stacklab.stacking.split_data import SplitData
from stacklab.stacking.units import REFIT, SHARED, Unit, UnitResult, predict_members

Done = list[tuple[Unit, UnitResult]]


class EveryMemberFailedError(StacklabError, TypeError):
    """It replaces the members' own errors. So it is both a ValueError and a TypeError, as scikit-learn expects."""


@dataclass(frozen=True)
class Member:
    """A column of the out-of-fold matrix."""

    name: str
    learner: str
    params: Params
    seconds: float
    is_method: bool = False
    """Whether it is scored by itself, as well as its learner's best member."""


@dataclass(frozen=True)
class FittedLayer:
    """The models that give a layer's members for new rows."""

    fits: list[list[list[Model]]]
    """By learner, then by final fit (one refit, or one per fold), then by configuration."""
    member_output: str
    idle: Sequence[int] = ()
    """The positions of the members whose models were dropped, since nothing uses them. They predict 0."""

    def predict(self, X: Features, raw: Features = None) -> np.ndarray:
        by_learner = [np.mean([predict_members(models, X, raw) for models in fits], axis=0) for fits in self.fits]
        members = _as_output(np.concatenate(by_learner, axis=1), self.member_output)
        return np.insert(members, [place - earlier for earlier, place in enumerate(self.idle)], 0.0, axis=1)


@dataclass(frozen=True, eq=False)
class Layer:
    """A layer's members. Predictions have the shape (rows, members, width)."""

    members: list[Member]
    predicted: np.ndarray
    """The positions of the training rows that some fold predicts; `oof` has these rows."""
    oof: np.ndarray
    test: np.ndarray | None
    fitted: FittedLayer
    varied: np.ndarray | None = None
    """The same as `test`, for each variant of the test rows."""

    def fitted_for(self, used: Collection[str]) -> FittedLayer:
        """Without the models of the learners that have none of these members."""
        learners = dict.fromkeys(member.learner for member in self.members)
        needed = {member.learner for member in self.members if member.name in used} or learners.keys()
        fits = [own for learner, own in zip(learners, self.fitted.fits, strict=True) if learner in needed]
        idle = [place for place, member in enumerate(self.members) if member.learner not in needed]
        return replace(self.fitted, fits=fits, idle=idle)


def plan_units(learners: Iterable[Learner], data: SplitData, spec: StackSpec) -> list[Unit]:
    """The work that these learners need on one split."""
    sized = [learner.for_rows(spec.sized_for) for learner in learners]
    return [
        unit for each in sized for repeat in range(each.limits.repeats) for unit in _units_of(each, data, spec, repeat)
    ]


def assemble(done: Done, spec: StackSpec) -> Layer:
    """The layer that the planned units make. A learner that failed in any of its units is left out."""
    by_learner: dict[str, Done] = {}
    for unit, result in done:
        by_learner.setdefault(unit.learner.name, []).append((unit, result))
    sound = [_one_learner(parts, spec) for parts in by_learner.values() if not failures(parts)]
    if not sound:
        first = failures(done)[0]
        cause = f"'{first['learner']}' in fold {first['fold']}: {first['message']}"
        raise EveryMemberFailedError(f"Every learner failed. The first was {cause}")
    return Layer(
        members=[member for layer in sound for member in layer.members],
        predicted=sound[0].predicted,
        oof=np.concatenate([layer.oof for layer in sound], axis=1),
        test=all_members(layer.test for layer in sound),
        varied=all_members(layer.varied for layer in sound),
        fitted=FittedLayer([fits for layer in sound for fits in layer.fitted.fits], spec.member_output),
    )


def all_members(predictions: Iterable[np.ndarray | None]) -> np.ndarray | None:
    """Arrays of shape (..., rows, members, width) side by side, if there are any."""
    present = [each for each in predictions if each is not None]
    return np.concatenate(present, axis=-2) if present else None


def failures(done: Done) -> list[dict[str, Any]]:
    """A record for each unit that failed, or whose output does not go with its learner's others."""
    failed = [(unit, result.failure) for unit, result in done if result.failure is not None]
    counts: dict[str, int] = {}
    for unit, result in done:
        for count in {part.shape[1] for part in (result.held, result.test) if part is not None}:
            if (first := counts.setdefault(unit.learner.name, count)) != count:
                failed.append((unit, f"It gave {count} columns of predictions, and {first} in another fit."))
    return [{"learner": unit.learner.name, "fold": unit.label, "message": message} for unit, message in failed]


def _units_of(learner: Learner, data: SplitData, spec: StackSpec, repeat: int) -> list[Unit]:
    learner = replace(learner, limits=replace(learner.limits, repeats=1))  # More repeats leave a unit's key as it is.
    # The folds of a portfolio's member differ in their seeds too, so that their mean is the better for it.
    has_one_seed = spec.tuning.kind == "shared" and learner.name not in spec.portfolio
    features = (learner.estimator.is_users and data.raw) or data.features
    if learner.estimator.takes_kernel:  # The index tells each fit which columns are those of its rows.
        features = SharedFeatures(as_table(features.X).reset_index(drop=True))
    # Only a search uses the metric, so another metric need not miss the cache.
    metric = spec.metric if learner.space and spec.tuning.kind != "none" else data.rows.task.metrics[0]

    def unit(label: str, folds: list[Fold], final: Literal["refit", "folds"] | None) -> Unit:
        seed = derive_seed(data.seed, SHARED if has_one_seed else label, learner.name, *[repeat] * bool(repeat))
        test, variants = (data.test, data.variants) if final else (None, None)
        return Unit(
            learner=learner,
            label=label,
            features=features,
            train=data.train,
            test=test,
            rows=data.rows,
            folds=folds,
            final=final,
            tuning=spec.tuning,
            metric=metric,
            seed=seed,
            keep_models=spec.keep_models,
            variants=variants,
            given=data.given.get(learner.name),
        )

    if learner.file is not None:
        return [unit("file", data.folds, "refit")]
    # In sample, the one fold's model is the refit.
    refits = spec.test_predictions == "refit" and not is_in_sample(data.folds)
    # A shared study needs all the folds together. Otherwise each fold is a unit, and can have its own core.
    if spec.tuning.kind == "shared" and (learner.space or learner.calibrate):
        return [unit(SHARED, data.folds, "refit" if refits else "folds")]
    units = [unit(str(number), [fold], None if refits else "folds") for number, fold in enumerate(data.folds)]
    return [*units, unit(REFIT, [], "refit")] if refits else units


def _one_learner(parts: Done, spec: StackSpec) -> Layer:
    positions = np.concatenate([held for unit, _ in parts for _, held in unit.folds])
    held = np.concatenate([result.held for _, result in parts if result.held is not None])
    predicted, row, times_predicted = np.unique(positions, return_inverse=True, return_counts=True)
    oof = np.zeros((len(predicted), *held.shape[1:]))
    np.add.at(oof, row, held)

    def mean_of(name: str) -> np.ndarray | None:
        present = [each for _, result in parts if (each := getattr(result, name)) is not None]
        return _as_output(np.mean(present, axis=0), spec.member_output) if present else None

    return Layer(
        members=_members(parts, count=held.shape[1]),
        predicted=predicted,
        oof=_as_output(oof / times_predicted[:, None, None], spec.member_output),
        test=mean_of("test"),
        varied=mean_of("varied"),
        fitted=FittedLayer([[models for _, result in parts for models in result.models]], spec.member_output),
    )


def _members(parts: Done, count: int) -> list[Member]:
    learner, is_method = parts[0][0].learner.name, parts[0][0].learner.score_members and count > 1
    finals = [result for unit, result in parts if unit.final]
    params = finals[0].params
    if any(result.params != params for result in finals):
        params = [{"by_fold": [result.params[0] for result in finals]}]
    numbers = finals[0].trial_numbers
    if numbers is None or len(numbers) != count:
        numbers = list(range(1, count + 1)) if count > 1 else None
    names = [learner] if numbers is None else [f"{learner}_{number}" for number in numbers]
    seconds = sum(result.seconds for _, result in parts) / count
    return [Member(name, learner, params[n * len(params) // count], seconds, is_method) for n, name in enumerate(names)]


def _as_output(predictions: np.ndarray, member_output: str) -> np.ndarray:
    return np.eye(predictions.shape[-1])[predictions.argmax(axis=-1)] if member_output == "label" else predictions
