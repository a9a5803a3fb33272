"""One study: score the parameters that Optuna proposes fold by fold, and choose a trial."""

import math
import time
from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import optuna

from stacklab.core.estimators import gives_scores
from stacklab.learners.calibration import calibrate
from stacklab.learners.evaluation import TrialPredictions, TuningProblem
from stacklab.learners.learner import Configuration
from stacklab.learners.space import Params
from stacklab.tuning.choice import beats_by_margin
from stacklab.tuning.fast_paths import evaluator_for
from stacklab.tuning.grids import is_exhaustive, space_for
from stacklab.tuning.history import History
from stacklab.tuning.search import Propose, Tuning, search
from stacklab.tuning.trial import Trial

_MOST_REPORTS = 5
"""How often one trial reports to the pruner. With leave-one-out, a single fold says nothing about a trial."""


class Study:
    """The search for one learner's parameters on one set of folds."""

    def __init__(self, problem: TuningProblem, tuning: Tuning, earlier: History | None = None) -> None:
        """`earlier` is of a smaller study of the same problem."""
        learner = problem.learner
        self.learner = learner.with_space(space_for(tuning.sampler, learner.space, learner.name))
        self.problem = problem = replace(problem, learner=self.learner)
        self.tuning = tuning.of_learner(learner.search)
        self.trials: list[Trial] = []
        self._evaluator = evaluator_for(problem)
        self._starts = [] if is_exhaustive(tuning.sampler) else self.learner.starts_within(self._evaluator.space)
        self._sign = -1 if problem.metric.higher_is_better else 1
        self._tried: dict[str, Trial] = {}
        self._earlier = earlier or History({})
        self.replayed_seconds = 0.0

    def run(self, propose: Propose | None = None) -> optuna.Study | None:
        """With nothing to choose there is one trial. A trial that raises is recorded, and the study goes on."""
        if (space := self._evaluator.space) or propose:
            return search(self._objective, space, self._starts, self.tuning, self.problem.seed, self._sign < 0, propose)
        self.trials.append(self._try({}, None))
        return None

    def history(self) -> History:
        """A trial that lost to the chosen one can never win, so its predictions are not needed again."""
        return History.of(self._tried, [*self.trials[: 1 if self._margin else 0], *self.kept])

    def searched(self) -> dict[str, dict[str, Any] | None]:
        """The keys of each dimension, or None for one that a fast path settles."""
        sampled = self._evaluator.space
        return {
            name: sampled[name].model_dump(exclude_defaults=True) if name in sampled else None
            for name in self.learner.space
        }

    @property
    def _margin(self) -> float:
        return self.learner.search.margin if self.tuning.select == "margin" else 0.0

    @property
    def completed(self) -> list[Trial]:
        """If no trial completed, this raises what the first one raised."""
        if completed := [trial for trial in self.trials if trial.state == "complete"]:
            return completed
        raise next((trial.error for trial in self.trials if trial.error), ValueError("The pruner stopped every trial."))

    @cached_property
    def chosen(self) -> Trial:
        return self.choose(self._margin)

    def choose(self, margin: float) -> Trial:
        """The trial with the lowest loss. With a margin, the first start is kept unless a trial clearly beats it."""
        ranked, first = sorted(self.completed, key=lambda trial: trial.loss), self.trials[0]
        if not (margin and self._starts and first.predictions):
            return ranked[0]
        for trial in ranked[: next(place for place, other in enumerate(ranked) if other is first)]:
            if trial.predictions and beats_by_margin(self._evaluator, trial.predictions, first.predictions, margin):
                return trial
        return first

    @property
    def kept(self) -> list[Trial]:
        """The trials that become members."""
        return self.completed if self.tuning.keep == "all" else [self.chosen]

    def records(self) -> list[dict[str, Any]]:
        """Its rows of the table `trials`."""
        chosen = self.chosen if self._succeeded else None
        return [
            {
                "trial": trial.number,
                "state": trial.state,
                "value": trial.value,
                "params": self.learner.estimator.fixed | trial.scored,
                "seconds": trial.seconds,
                "chosen": trial is chosen,
            }
            for trial in self.trials
        ]

    def summary(self) -> list[dict[str, Any]]:
        """Its row of the table `studies`, if it chose among trials."""
        if not self._succeeded or self.tuning.keep == "all" or not self.learner.space:
            return []
        fitted = self.chosen.configuration.params
        searched = {name: value for name, value in fitted.items() if self.chosen.scored.get(name) is value}
        edges = {
            name: self.learner.space[name].edge(value) for name, value in searched.items() if name in self.learner.space
        }
        kept_start = self.chosen.number == 0 if self._starts and len(self.trials) > 1 else None
        return [
            {
                "kept_start": kept_start,
                "edges": " ".join(f"{name}.{side}" for name, side in edges.items() if side) or None,
            }
        ]

    @property
    def _succeeded(self) -> bool:
        return any(trial.state == "complete" for trial in self.trials)

    def _objective(self, asked: optuna.Trial, params: Params) -> float:
        if earlier := self._tried.get(repr(params)):
            trial = self._reported_again(replace(earlier, seconds=0.0), asked)
        elif replayed := self._earlier.replayed(params, self._evaluator):
            trial = self._tried[repr(params)] = self._reported_again(replayed, asked, asks=True)
            self.replayed_seconds += trial.seconds
        else:
            trial = self._tried[repr(params)] = self._try(params, asked)
        self.trials.append(replace(trial, number=len(self.trials)))
        if trial.state == "pruned":
            raise optuna.TrialPruned
        return self._sign * trial.loss  # Infinite for a failure: TPE ignores failed trials, and would return to them.

    def _reported_again(self, trial: Trial, asked: optuna.Trial, *, asks: bool = False) -> Trial:
        """Some pruners keep a note of each step at which they were asked, so a replay `asks` as the first run did."""
        for step, loss in trial.reported.items():
            asked.report(self._sign * loss, step)
            if asks and step < len(self.problem.folds):
                asked.should_prune()
        return trial

    def _try(self, params: Params, asked: optuna.Trial | None) -> Trial:
        started = time.perf_counter()
        try:
            trial = self._score(params, asked)
        except (Exception, SystemExit) as error:  # Whatever an estimator does, the study goes on.
            trial = Trial("failed", params, params, error=error)
        return replace(trial, seconds=time.perf_counter() - started)

    def _score(self, params: Params, asked: optuna.Trial | None) -> Trial:
        evaluator, last, by_fold = self._evaluator, len(self.problem.folds), self.tuning.prunes_by_fold
        state: Literal["complete", "pruned"] = "complete"
        losses, reported = {}, {}
        for step, raw in enumerate(evaluator.evaluate(params), start=1):
            if step < last and (asked is None or (not by_fold and step % math.ceil(last / _MOST_REPORTS))):
                continue
            if step < last and not raw.rows.weight_or_ones.any():  # So far there is nothing to judge it by.
                continue
            configuration, predictions = self._calibrated(raw)
            require_finite(predictions.held)
            losses[step] = evaluator.loss(predictions)
            reported[step] = self._loss_on_fold(predictions, step - 1) if by_fold else losses[step]
            if asked is not None:
                asked.report(self._sign * reported[step], step)
                if step < last and asked.should_prune():
                    state = "pruned"
                    break
        value, kept = self._value(predictions, losses[step]), predictions if state == "complete" else None
        return Trial(state, params, raw.params, configuration, losses, value, kept, reported=reported)

    def _loss_on_fold(self, predictions: TrialPredictions, fold: int) -> float:
        """On the rows of the last fold that has been predicted."""
        own = np.arange(len(predictions.rows))[-len(self.problem.folds[fold][1]) :]
        return self._evaluator.loss(replace(predictions, rows=predictions.rows.take(own), held=predictions.held[own]))

    def _value(self, predictions: TrialPredictions, loss: float) -> float | None:
        is_defined = np.isfinite(self.problem.metric.score(predictions.rows, predictions.held[:, 0]))
        return self._sign * loss if is_defined else None

    def _calibrated(self, raw: TrialPredictions) -> tuple[Configuration, TrialPredictions]:
        params = self._evaluator.to_fit(raw.params)
        if not self.learner.calibrate:
            return Configuration(params), raw
        calibration = calibrate(raw.rows, raw.held, gives_scores(self.learner.sample))
        tests = [calibration.apply(test) for test in raw.tests]
        return Configuration(params, calibration), replace(raw, held=calibration.apply(raw.held), tests=tests)


def require_finite(predictions: np.ndarray) -> np.ndarray:
    if not np.isfinite(predictions).all():
        raise ValueError("It predicted NaN or infinity.")
    return predictions
