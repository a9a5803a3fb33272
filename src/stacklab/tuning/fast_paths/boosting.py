"""XGBoost: one matrix per fold serves all trials, and the rounds come from early stopping on the study's folds."""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
import xgboost

from stacklab.learners.conventions import seeded
from stacklab.learners.evaluation import Evaluator, PreparedFold, TrialPredictions, TuningProblem
from stacklab.learners.space import Params, Space

ROUNDS, RATE = "n_estimators", "learning_rate"
_NATIVE_PARAMS = {
    *(ROUNDS, RATE, "max_depth", "max_leaves", "max_bin", "grow_policy", "min_child_weight", "gamma", "max_delta_step"),
    *("subsample", "colsample_bytree", "colsample_bylevel", "colsample_bynode", "reg_alpha", "reg_lambda"),
    *("random_state", "seed_per_iteration", "n_jobs"),
}
# Progress is the rounds times the learning rate. The progress that a fit needs is about the same for any rate.
# A trial ends when _PATIENCE / rate rounds, plus a fifth of the rounds so far, have not gained the least gain.
# That gain is a share of the loss at _TRIAL_RATE, and is in proportion to the rate.
_PROGRESS_BETWEEN_CHECKS = 1.0
_PATIENCE = 1.5
_LEAST_GAIN = 0.004
_LEAST_GAIN_IN_TRIALS = 0.02
_TRIAL_RATE = 0.25
_EXTRA_PROGRESS = 2.0
"""The final fit has a lower rate and more rows, so it keeps improving for longer than a trial did."""
_COARSE_RATE = 0.1
"""From this rate on, the noise of still longer steps costs more than extra progress gains."""


def evaluator(problem: TuningProblem) -> Evaluator | None:
    learner, rounds = problem.learner, problem.learner.space.get(ROUNDS)
    covered = (
        learner.is_plain(xgboost.XGBRegressor, xgboost.XGBClassifier, but=_NATIVE_PARAMS)
        and not learner.limits.early_stopping
        and not learner.estimator.by_column
        and rounds is not None
        and rounds.is_interval
        and rounds.is_whole
        and all((rate or 0) > 0 for rate in learner.extremes(RATE))
        and not problem.has_constant_fold
    )
    return BoostingEvaluator(problem) if covered else None


class BoostingEvaluator(Evaluator):
    """Where trials only have to be ranked, they all boost at one high rate.

    The final fit then gets the lowest rate in the space that makes enough progress within the rounds allowed.
    """

    def __init__(self, problem: TuningProblem) -> None:
        super().__init__(problem)
        self._matrices = cache(_matrices)
        self._fewest, self._most = self.learner.space[ROUNDS].extremes
        rate = self.learner.space.get(RATE)
        self._rates = rate.extremes if rate is not None and rate.is_interval and not problem.exact else None
        # A metric that moves in jumps, as accuracy and ROC AUC do, would stop boosting too soon.
        is_smooth = problem.metric in problem.rows.task.metrics and not problem.metric.higher_is_better
        self._metric = problem.metric if is_smooth else problem.rows.task.metrics[0]

    @property
    def space(self) -> Space:
        settled = {ROUNDS} if self._rates is None else {ROUNDS, RATE}
        return {name: dimension for name, dimension in self.learner.space.items() if name not in settled}

    def evaluate(self, params: Params) -> Iterator[TrialPredictions]:
        native = seeded(self.learner.estimator.build(params), self.problem.seed).get_xgb_params()
        fewest, most = self._fewest, self._most
        if self._rates is not None:
            native[RATE] = min(max(_TRIAL_RATE, self._rates[0]), self._rates[1])
            fewest, most = 1, max(1, int(most * self._rates[1] / native[RATE]))
        checks = _checkpoints(fewest, most, native[RATE])
        boosters = []
        for fold in self.folds:
            boosters.append(_Booster(fold, native, *self._matrices(fold, native["max_bin"]), checks))
            best = self._best_check(boosters, checks, native[RATE])
            outputs = [booster.output_at(best) for booster in boosters]
            rate = {RATE: native[RATE]} if self._rates else {}
            yield self.gathered(params | {ROUNDS: checks[best]} | rate, outputs)

    def _best_check(self, boosters: list["_Booster"], checks: list[int], rate: float) -> int:
        rows = self.held_rows.take(np.arange(sum(booster.fold.n_held for booster in boosters)))
        losses: list[float] = []
        last_gain, least_gain = 0, _LEAST_GAIN if self._rates is None else _LEAST_GAIN_IN_TRIALS
        for check, rounds in enumerate(checks):
            held = np.concatenate([booster.output_at(check)[: booster.fold.n_held, 0] for booster in boosters])
            losses.append(float(self._metric.loss(rows, held)))
            if losses[-1] < losses[last_gain] * (1 - least_gain * rate / _TRIAL_RATE):
                last_gain = check
            if rounds >= 1.2 * checks[last_gain] + _PATIENCE / rate:
                break
        return int(np.argmin(losses))

    def to_fit(self, scored: Params) -> Params:
        if self._rates is None:
            return scored
        needed = scored[ROUNDS] * scored[RATE]
        progress = needed * min(max(math.sqrt(_COARSE_RATE * self._most / needed), 1.0), _EXTRA_PROGRESS)
        rate = min(max(progress / self._most, self._rates[0]), self._rates[1])
        return scored | {RATE: rate, ROUNDS: min(max(round(progress / rate), self._fewest), self._most)}


class _Booster:
    """One fold's model, which is grown only as far as it is asked about."""

    def __init__(
        self, fold: PreparedFold, params: Params, fit: xgboost.DMatrix, query: xgboost.DMatrix, checks: list[int]
    ) -> None:
        self.fold, self._fit, self._query, self._checks = fold, fit, query, checks
        if (outputs := fold.fit.target.as_output(fold.fit.rows.y[:1]).shape[1]) > 2:
            params = params | {"objective": "multi:softprob", "num_class": outputs}
        self._booster = xgboost.Booster(
            {key: value for key, value in params.items() if value is not None}, [fit, query]
        )
        self._rounds = 0
        self._outputs: list[np.ndarray] = []

    def output_at(self, check: int) -> np.ndarray:
        for rounds in self._checks[len(self._outputs) : check + 1]:
            for number in range(self._rounds, rounds):
                self._booster.update(self._fit, number)
            self._rounds = rounds
            self._outputs.append(self._predict())
        return self._outputs[check]

    def _predict(self) -> np.ndarray:
        return self.fold.fit.target.decode(self._booster.predict(self._query, validate_features=False).astype(float))


def _matrices(fold: PreparedFold, max_bin: int | None) -> tuple[xgboost.DMatrix, xgboost.DMatrix]:
    rows = fold.fit.rows
    fit = xgboost.QuantileDMatrix(
        rows.X, fold.fit.target.encode(rows.y), weight=rows.weight, max_bin=max_bin, nthread=1
    )
    return fit, xgboost.DMatrix(fold.query, nthread=1)


def _checkpoints(fewest: int, most: int, rate: float) -> list[int]:
    stride = max(1, round(_PROGRESS_BETWEEN_CHECKS / rate))
    checks = [min(most, max(fewest, stride))]
    while checks[-1] < most:
        checks.append(min(most, checks[-1] + max(stride, checks[-1] // 8)))
    return checks
