"""The files of conf/reproduce: which runs repeat a published result, and the rules that judge them."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from stacklab.core.errors import StacklabError, unknown_name
from stacklab.core.validation import Section
from stacklab.data.load import load_dataset
from stacklab.data.settings import DataSettings
from stacklab.learners.catalog import config_files, read_yaml
from stacklab.report.numbers import number
from stacklab.stats.scores import as_loss, method_kinds, method_scores
from stacklab.storage.tables import RunResult

BEST_LEARNER = "best_learner"
"""Stands for the learner with the best mean test score in a run. That choice can be made only afterwards."""

_ROUNDING = 1e-4

Results = Mapping[str, RunResult]


@dataclass(frozen=True)
class Finding:
    """A published figure or claim beside ours."""

    what: str
    expected: str
    obtained: str
    agrees: bool


class Check(Section):
    """What every kind of rule has: a title, and the runs that it judges."""

    what: str
    runs: list[str] = Field(default_factory=list)
    """Labels of runs in the sweep. An empty list means all of them."""

    def chosen(self, results: Results) -> list[RunResult]:
        return [results[label] for label in self.runs or results]

    @abstractmethod
    def judge(self, results: Results) -> Finding: ...


class PublishedFigure(Check):
    """A number that the source published. It is compared with a method's mean score or a member's mean weight."""

    method: str
    metric: str | None = None
    weight_of: str | None = None
    expected: float
    within: float | None = None
    at_most: float | None = None
    at_least: float | None = None
    scale: float = 1
    """A factor for our number, if the source defines the metric differently."""
    end: Literal["ci_low", "ci_high"] | None = None
    """Set if the number is an end of the score's interval."""

    @model_validator(mode="after")
    def _one_of_each(self) -> Self:
        limits = [self.within, self.at_most, self.at_least]
        if (self.metric is None) == (self.weight_of is None) or limits.count(None) != 2:
            raise ValueError("give one of metric and weight_of, and one of within, at_most and at_least.")
        return self

    def judge(self, results: Results) -> Finding:
        value = self.scale * float(np.mean([self._values(result).mean() for result in self.chosen(results)]))
        if self.at_most is not None:
            expected = f"{self.expected} (at most {self.at_most})"
            return Finding(self.what, expected, number(value, 3), value <= self.at_most)
        if self.at_least is not None:
            expected = f"{self.expected} (at least {self.at_least})"
            return Finding(
                self.what,
                expected,
                number(value, max(3, len(str(self.at_least).partition(".")[2]))),
                value >= self.at_least,
            )
        assert self.within is not None
        return _near(self.what, value, self.expected, self.within)

    def _values(self, result: RunResult) -> pd.Series:
        if self.end is not None:
            return result.summary.set_index(["method", "metric"]).loc[[(self.method, self.metric)], self.end]
        if self.metric is not None:
            return method_scores(result.scores, self.method, self.metric)
        weights = result.weights
        return weights.loc[(weights["method"] == self.method) & (weights["member"] == self.weight_of), "weight"]


class Effect(Check):
    """A figure of the partially linear model. Two runs on the same splits predict the outcome and the treatment."""

    runs: list[str] = Field(min_length=2, max_length=2)
    figure: Literal["effect", "standard_error", "plain_regression"]
    expected: float
    within: float

    def judge(self, results: Results) -> Finding:
        residuals = _least_squares_residuals if self.figure == "plain_regression" else _crossfitted_residuals
        effect, error = partially_linear(*map(residuals, self.chosen(results)))
        return _near(self.what, error if self.figure == "standard_error" else effect, self.expected, self.within)


class Ratio(Check):
    """A claim about a method's mean loss over a baseline's. Over several runs, the geometric mean counts."""

    method: str
    baseline: str
    baseline_runs: list[str] = Field(default_factory=list)
    """The runs that supply the baseline, if it comes from other runs on the same splits."""
    metric: str
    above: float = 0
    below: float

    def judge(self, results: Results) -> Finding:
        runs = self.chosen(results)
        others = [results[label] for label in self.baseline_runs] or runs
        ours = [_losses(result, self.method, self.metric) for result in runs]
        theirs = [_losses(result, self.baseline, self.metric) for result in others]
        pairs = list(zip(ours, theirs, strict=True))
        ratio = float(np.exp(np.mean([np.log(own.mean() / other.mean()) for own, other in pairs])))
        wins = pd.concat([own - other for own, other in pairs]) < 0
        expected = f"{self.above:g} to {self.below:g}" if self.above else f"below {self.below:g}"
        obtained = f"{number(ratio, 3)} (wins {wins.sum()}/{len(wins)})"
        return Finding(self.what, expected, obtained, self.above < ratio < self.below)


class Winners(Check):
    """A claim that the best learner is not the same in every run."""

    metric: str
    at_least: int

    def judge(self, results: Results) -> Finding:
        winners = list(dict.fromkeys(_best_learner(result, self.metric) for result in self.chosen(results)))
        obtained = f"{len(winners)} ({', '.join(winners)})"
        return Finding(self.what, f"at least {self.at_least}", obtained, len(winners) >= self.at_least)


class Reproduction(Section):
    """The keys of a file in conf/reproduce."""

    source: str
    claim: str
    sweep: dict[str, list[str]] = Field(min_length=1)
    """For each run's label, its overrides of the experiment that has this file's name."""
    figures: list[PublishedFigure] = Field(default_factory=list)
    effects: list[Effect] = Field(default_factory=list)
    ratios: list[Ratio] = Field(default_factory=list)
    winners: list[Winners] = Field(default_factory=list)

    @property
    def directions(self) -> list[Ratio | Winners]:
        """The claims that have a direction but no published figure."""
        return [*self.ratios, *self.winners]


def reproduction_names() -> list[str]:
    return list(config_files("reproduce"))


def read_reproduction(name: str) -> Reproduction:
    files = config_files("reproduce")
    if name not in files:
        raise unknown_name("reproduction", name, files)
    return Reproduction.parse(read_yaml(files[name]), f"reproduce.{name}")


def partially_linear(outcome: np.ndarray, treatment: np.ndarray) -> tuple[float, float]:
    """The treatment's effect and its standard error, from the two residuals of each row."""
    spread = treatment @ treatment
    effect = outcome @ treatment / spread
    return effect, np.sqrt(treatment**2 @ (outcome - effect * treatment) ** 2) / spread


def _near(what: str, value: float, expected: float, within: float) -> Finding:
    decimals = max(0, round(-np.log10(within)))
    if within > _ROUNDING * abs(expected):  # More than rounding is allowed for, so the reader should see how much.
        decimals += within < 1
        return Finding(what, f"{expected:g} ± {within:g}", number(value, decimals), abs(value - expected) <= within)
    return Finding(what, number(expected, decimals), number(value, decimals), abs(value - expected) <= within)


def _crossfitted_residuals(result: RunResult) -> np.ndarray:
    rows = pd.concat(files.test for files in result.predictions.values()).sort_values("row")
    return (rows["y"] - rows[result.manifest.headline]).to_numpy()


def _least_squares_residuals(result: RunResult) -> np.ndarray:
    """Residuals of a least-squares fit on all rows. They give the treatment's coefficient in the full regression."""
    rows = load_dataset(DataSettings.parse(result.config["data"]), result.config["seed"]).rows
    X = np.c_[np.ones(len(rows)), rows.X]
    return rows.y - X @ np.linalg.lstsq(X, rows.y)[0]


def _losses(result: RunResult, method: str, metric: str) -> pd.Series:
    """The loss on each split. A score such as accuracy becomes its distance from a perfect score."""
    scores = method_scores(result.scores, _best_learner(result, metric) if method == BEST_LEARNER else method, metric)
    described = result.manifest.metrics[metric.partition("_")[2]]
    if described.perfect is None:
        raise StacklabError(f"The perfect score of '{described.name}' is not known, so it gives no loss to compare.")
    return as_loss(scores, described)


def _best_learner(result: RunResult, metric: str) -> str:
    learners = [method for method, kind in method_kinds(result.scores).items() if kind == "learner"]
    return min(learners, key=lambda learner: _losses(result, learner, metric).mean())
