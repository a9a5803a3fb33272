"""One study: propose parameters, score them fold by fold, and give up on poor ones early."""

import statistics
import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from stacklab.learners.calibration import calibrate
from stacklab.learners.evaluation import Evaluator, Outcome, Problem
from stacklab.learners.fast import evaluator_for
from stacklab.learners.learner import Configuration
from stacklab.learners.space import Params
from stacklab.learners.targets import gives_scores
from stacklab.tuning.sampler import Sampler

_COMPLETED_BEFORE_PRUNING = 3


@dataclass(frozen=True)
class Trial:
    state: Literal["complete", "pruned", "failed"]
    configuration: Configuration
    losses: list[float] = field(default_factory=list)
    """After each step that was scored."""
    outcome: Outcome | None = None
    """Calibrated. Only a complete trial has one."""
    error: Exception | None = None
    number: int = 0
    seconds: float = 0.0


class Study:
    def __init__(self, problem: Problem, *, prune: bool = True) -> None:
        self.problem = problem
        self.prune = prune
        self.trials: list[Trial] = []

    def run(self, budget: int) -> None:
        """Try `budget` configurations, or the only one if there is nothing to choose. One that raises is skipped."""
        evaluator = evaluator_for(self.problem)
        if not evaluator.space:
            self.trials.append(self._try(evaluator, {}))
            return
        sampler = Sampler(evaluator.space, self.problem.learner.start, budget, self.problem.seed)
        tried: dict[str, Trial] = {}
        for number in range(budget):
            params = sampler.ask()
            earlier = tried.get(repr(params))
            trial = replace(earlier, seconds=0.0) if earlier else self._try(evaluator, params)
            tried[repr(params)] = trial
            sampler.tell(trial.state, trial.losses)
            self.trials.append(replace(trial, number=number))

    @property
    def completed(self) -> list[Trial]:
        """If no trial completed, this raises what the first one raised."""
        completed = [trial for trial in self.trials if trial.state == "complete"]
        if not completed:
            raise next(trial.error for trial in self.trials if trial.error is not None)
        return completed

    @property
    def best(self) -> Trial:
        return min(self.completed, key=lambda trial: trial.losses[-1])

    def records(self) -> list[dict[str, Any]]:
        """A plain row per trial. A pruned trial's value is over the steps that it took."""
        sign = -1 if self.problem.metric.higher_is_better else 1
        return [
            {
                "trial": trial.number,
                "state": trial.state,
                "value": sign * trial.losses[-1] if trial.losses else None,
                "params": self.problem.learner.fixed | trial.configuration.params,
                "seconds": trial.seconds,
            }
            for trial in self.trials
        ]

    def _try(self, evaluator: Evaluator, params: Params) -> Trial:
        started = time.perf_counter()
        try:
            trial = self._evaluate(evaluator, params)
        except Exception as error:  # Whatever an estimator raises, the study goes on.
            trial = Trial("failed", Configuration(params), error=error)
        return replace(trial, seconds=time.perf_counter() - started)

    def _evaluate(self, evaluator: Evaluator, params: Params) -> Trial:
        losses: list[float] = []
        for step, raw in enumerate(evaluator.evaluate(params), start=1):
            if step < evaluator.steps and not self._checks_after(step, evaluator.steps):
                continue
            configuration, outcome = self._calibrated(raw)
            require_finite(outcome.held)
            losses.append(evaluator.loss(outcome))
            if step < evaluator.steps and self._lags(losses):
                return Trial("pruned", configuration, losses)
        return Trial("complete", configuration, losses, outcome)

    def _checks_after(self, step: int, steps: int) -> bool:
        """Up to four times in a trial: a single row of leave-one-out says nothing about it."""
        return self.prune and step % -(-steps // 5) == 0

    def _lags(self, losses: list[float]) -> bool:
        rivals = [trial.losses[len(losses) - 1] for trial in self.trials if trial.state == "complete"]
        return len(rivals) >= _COMPLETED_BEFORE_PRUNING and losses[-1] > statistics.median(rivals)

    def _calibrated(self, raw: Outcome) -> tuple[Configuration, Outcome]:
        learner = self.problem.learner
        if not learner.calibrate:
            return Configuration(raw.params), raw
        calibration = calibrate(raw.rows, raw.held, gives_scores(learner.sample))
        outcome = replace(raw, held=calibration.apply(raw.held), tests=[calibration.apply(test) for test in raw.tests])
        return Configuration(raw.params, calibration), outcome


def require_finite(predictions: np.ndarray) -> np.ndarray:
    if not np.isfinite(predictions).all():
        raise ValueError("It predicted NaN or infinity.")
    return predictions
