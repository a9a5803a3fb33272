"""One study: propose parameters, score them fold by fold, and give up on poor ones early."""

import statistics
import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from stacklab.core.classification import gives_scores
from stacklab.learners.calibration import calibrate
from stacklab.learners.evaluation import Evaluator, TrialPredictions, TuningProblem, evaluator_for
from stacklab.learners.learner import Configuration, Learner
from stacklab.learners.space import Params
from stacklab.tuning.sampler import Sampler

_COMPLETED_BEFORE_PRUNING = 3
_BLOCKS_OF_ROWS = 12


@dataclass(frozen=True)
class Trial:
    state: Literal["complete", "pruned", "failed"]
    configuration: Configuration
    losses: list[float] = field(default_factory=list)
    """After each step that was scored."""
    outcome: TrialPredictions | None = None
    """Calibrated. Only a complete trial has one."""
    error: Exception | None = None
    number: int = 0
    seconds: float = 0.0


class Study:
    """The search for one learner's parameters on one set of folds."""

    def __init__(self, problem: TuningProblem, *, prune: bool = True) -> None:
        self.problem = problem
        self.prune = prune
        self.trials: list[Trial] = []
        self._favourite: TrialPredictions | None = None
        """Of the first trial, where the learner asks the others to beat it by a margin."""

    def run(self, budget: int) -> None:
        """Try `budget` configurations, or the only one if there is nothing to choose. One that raises is skipped."""
        evaluator = evaluator_for(self.problem)
        if not evaluator.space:
            self.trials.append(self._try(evaluator, {}))
            return
        learner = self.problem.learner
        sampler = Sampler(evaluator.space, learner.start, budget, self.problem.seed)
        tried: dict[str, Trial] = {}
        for number in range(budget):
            params = sampler.ask()
            earlier = tried.get(repr(params))
            trial = replace(earlier, seconds=0.0) if earlier else self._try(evaluator, params)
            tried[repr(params)] = trial
            sampler.tell(trial.state, trial.losses)
            self.trials.append(replace(trial, number=number))
            if number == 0 and self.prune and learner.margin and _is_first_start(params, learner):
                self._favourite = trial.outcome

    @property
    def completed(self) -> list[Trial]:
        """If no trial completed, this raises what the first one raised."""
        if not (completed := self._complete()):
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

    def _complete(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.state == "complete"]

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
        if self._may_be_luck(evaluator, outcome):
            return Trial("pruned", configuration, losses)
        return Trial("complete", configuration, losses, outcome)

    def _checks_after(self, step: int, steps: int) -> bool:
        """Up to four times in a trial: a single row of leave-one-out says nothing about it."""
        return self.prune and step % -(-steps // 5) == 0

    def _lags(self, losses: list[float]) -> bool:
        rivals = [trial.losses[len(losses) - 1] for trial in self._complete()]
        if self._favourite is not None:
            return losses[-1] > min(rivals)
        return len(rivals) >= _COMPLETED_BEFORE_PRUNING and losses[-1] > statistics.median(rivals)

    def _may_be_luck(self, evaluator: Evaluator, outcome: TrialPredictions) -> bool:
        """On few rows, the best of many noisy trials is on average worse than a setting that is known to be good."""
        if self._favourite is None:
            return False
        gains = _losses_by_block(evaluator, self._favourite) - _losses_by_block(evaluator, outcome)
        standard_error = gains.std(ddof=1) / np.sqrt(len(gains))
        return evaluator.loss(self._favourite) - evaluator.loss(outcome) <= self.problem.learner.margin * standard_error

    def _calibrated(self, raw: TrialPredictions) -> tuple[Configuration, TrialPredictions]:
        learner = self.problem.learner
        if not learner.calibrate:
            return Configuration(raw.params), raw
        calibration = calibrate(raw.rows, raw.held, gives_scores(learner.sample))
        outcome = replace(raw, held=calibration.apply(raw.held), tests=[calibration.apply(test) for test in raw.tests])
        return Configuration(raw.params, calibration), outcome


def _is_first_start(params: Params, learner: Learner) -> bool:
    """It is not, where a user's range leaves that configuration out."""
    return bool(learner.start) and all(learner.start[0].get(name) == value for name, value in params.items())


def _losses_by_block(evaluator: Evaluator, outcome: TrialPredictions) -> np.ndarray:
    """Not by row, since ROC AUC is no mean over rows. The blocks interleave, since a table may be sorted by class."""
    count = len(outcome.rows)
    blocks = (np.arange(first, count, _BLOCKS_OF_ROWS) for first in range(min(_BLOCKS_OF_ROWS, count)))
    parts = (replace(outcome, rows=outcome.rows.take(block), held=outcome.held[block]) for block in blocks)
    return np.array([evaluator.loss(part) for part in parts])


def require_finite(predictions: np.ndarray) -> np.ndarray:
    if not np.isfinite(predictions).all():
        raise ValueError("It predicted NaN or infinity.")
    return predictions
