"""The typed settings of a run. Their defaults are in conf/."""

from importlib.util import find_spec
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, field_validator, model_validator

from stacklab.core.names import PORTFOLIO
from stacklab.core.validation import Section
from stacklab.data.settings import DataSettings
from stacklab.learners.amounts import Amounts
from stacklab.scheduling.portfolio import Order, order_for


class Choice(Section):
    """A config group.

    It accepts the keys of all its kinds, since a command may change the kind that an experiment set.
    """

    KEYS_BY_KIND: ClassVar[dict[str, tuple[str, ...]]]
    kind: str

    @property
    def used(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("kind", *self.KEYS_BY_KIND[self.kind])}


class SplitSettings(Choice):
    KEYS_BY_KIND: ClassVar = {
        "random": ("n", "test_size", "stratify"),
        "kfold": ("n", "stratify"),
        "time": ("n", "test_size"),
        "fresh": ("n",),
        "solari": (),
        "external": (),
        "none": (),
        "file": ("path",),
    }
    kind: Literal["random", "kfold", "time", "fresh", "solari", "external", "none", "file"]
    n: PositiveInt = 10
    test_size: float = Field(default=0.3, gt=0, lt=1)
    path: str | None = None
    stratify: bool = True


class FoldSettings(Choice):
    KEYS_BY_KIND: ClassVar = {
        "kfold": ("k", "repeats"),
        "loo": (),
        "in_sample": (),
        "holdout": ("test_size",),
        "time": ("k",),
    }
    kind: Literal["kfold", "loo", "in_sample", "holdout", "time"]
    k: int = Field(default=5, ge=2)
    repeats: PositiveInt = 1
    test_size: float = Field(default=0.3, gt=0, lt=1)


class TuningSettings(Choice):
    KEYS_BY_KIND: ClassVar = {
        "nested": ("trials", "inner_folds", "select", "pruner", "sampler"),
        "shared": ("trials", "keep", "select", "pruner", "sampler"),
        "none": (),
    }
    kind: Literal["nested", "shared", "none"]
    trials: PositiveInt = 20
    inner_folds: int = Field(default=3, ge=2)
    keep: Literal["best", "all"] = "best"
    select: Literal["best", "margin"] = "margin"
    pruner: dict[str, Any] | None = None
    sampler: dict[str, Any] | None = None


class ExecutorSettings(Choice):
    KEYS_BY_KIND: ClassVar = {"local": (), "dask": ("address",)}
    kind: Literal["local", "dask"]
    address: str | None = None

    @model_validator(mode="after")
    def _installed(self) -> Self:
        if self.kind == "dask" and find_spec("distributed") is None:
            raise ValueError("Dask is not installed. Install stacklab with its extra, as stacklab[dask].")
        return self


class TrackingSettings(Section):
    uri: str | None = None
    experiment: str | None = Field(min_length=1)


class CostSettings(Section):
    false_positive: NonNegativeFloat = 1.0
    false_negative: NonNegativeFloat = 1.0


class Settings(Section):
    """The whole config of one run."""

    experiment: str | None = None
    name: str | None = None
    data: DataSettings
    learners: list[str] = Field(min_length=1)
    portfolio: list[Order]
    layers: list[list[str]]
    meta: list[str] | None = Field(min_length=1)
    member_output: Literal["proba", "label"]
    test_predictions: Literal["refit", "fold_average"]
    passthrough: bool | Literal["layers"]
    meta_sees: Literal["top", "all"]
    budget: PositiveFloat | None
    amounts: dict[str, Amounts | None] | None
    set_by_shape: list[str] = Field(default_factory=list)
    metric: str | None
    extra_metrics: list[str]
    threshold: float | Literal["tuned"] | None
    costs: CostSettings | None
    importance: bool
    seed: int
    splits: SplitSettings
    folds: FoldSettings
    tuning: TuningSettings
    n_jobs: int | None
    cache: bool
    executor: ExecutorSettings
    tracking: TrackingSettings
    output: str | None
    learner: dict[str, Any]
    meta_learner: dict[str, Any]
    scorer: dict[str, Any]

    @field_validator("learners", "meta", "extra_metrics", mode="before")
    @classmethod
    def _one_or_many(cls, names: object) -> object:
        return [names] if isinstance(names, str) else names

    @field_validator("layers", mode="before")
    @classmethod
    def _lists_of_names(cls, layers: object) -> object:
        if not isinstance(layers, list) or not all(isinstance(layer, list) and layer for layer in layers):
            raise ValueError("give a list of learner lists, such as [[ridge,xgboost]].")
        return layers

    @field_validator("threshold", mode="before")
    @classmethod
    def _probability_or_tuned(cls, threshold: object) -> object:
        if threshold not in (None, "tuned") and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
            raise ValueError("give a probability, such as 0.2, or `tuned`.")
        return threshold

    @field_validator("n_jobs")
    @classmethod
    def _some_cores(cls, n_jobs: int | None) -> int | None:
        if n_jobs == 0:
            raise ValueError("give the number of cores to use, or -1 for all.")
        return n_jobs

    @property
    def learner_names(self) -> list[str]:
        """The names of the learners in all layers."""
        return list(dict.fromkeys(name for layer in (self.first_layer(1), *self.layers) for name in layer))

    @property
    def uses_portfolio(self) -> bool:
        return bool(self.portfolio) and PORTFOLIO in self.learners

    def first_layer(self, rows: int) -> list[str]:
        """The learners that are listed by name, and then the portfolio's others in the order for so many rows."""
        if not self.uses_portfolio:
            return self.learners
        listed = [name for name in self.learners if name != PORTFOLIO]
        return listed + [name for name in order_for(self.portfolio, rows) if name not in listed]

    @property
    def choices(self) -> dict[str, Choice]:
        return {"splits": self.splits, "folds": self.folds, "tuning": self.tuning, "executor": self.executor}
