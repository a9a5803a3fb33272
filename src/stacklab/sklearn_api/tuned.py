"""An estimator that tunes another inside its own `fit`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import optuna
import pandas as pd
from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.trial import FrozenTrial, TrialState
from pydantic import PositiveInt
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from stacklab.core.autolog import without_autolog
from stacklab.core.errors import StacklabError, warn
from stacklab.core.estimators import gives_scores
from stacklab.core.folds import Fold, is_in_sample
from stacklab.core.metrics import Metric
from stacklab.core.public import exported_from
from stacklab.core.rows import Rows
from stacklab.core.scorers import metric_from, on_decision_values
from stacklab.core.validation import Section
from stacklab.learners.estimator import Estimator
from stacklab.learners.evaluation import TuningProblem
from stacklab.learners.factory import Copy
from stacklab.learners.fitting_rows import with_weight
from stacklab.learners.learner import Learner
from stacklab.learners.search import Search
from stacklab.preprocessing.encoding import Encoder, as_table
from stacklab.sklearn_api.inputs import folds_from, new_features, seed_from, training_rows
from stacklab.sklearn_api.spaces import parse_space, proposer
from stacklab.storage.pickles import restored_state, written_state
from stacklab.tuning.search import Tuning, quiet
from stacklab.tuning.study import Study

_WRITTEN = ("_target", "_kernel_columns")


class _Options(Section):
    trials: PositiveInt


def _inner_has(method: str) -> Callable[["TunedEstimator"], bool]:
    return lambda tuned: hasattr(getattr(tuned, "best_estimator_", tuned.estimator), method)


@exported_from("stacklab")
class TunedEstimator(MetaEstimatorMixin, BaseEstimator):
    """Choose an estimator's parameters with an Optuna study, then fit it on all rows.

    Parameters
    ----------
    estimator : regressor or classifier
    space : dict, list of dicts, or function
        For each parameter, `{"low": 1, "high": 50, "log": True}`, `{"choices": [...]}`, a list of choices,
        or an Optuna distribution. A dict may add a condition, as `"when": {"kernel": "poly"}`. Of a list of such
        spaces, each trial takes one. A function gets an Optuna trial, and returns the parameters.
    trials : int
    cv : int, splitter, list of index pairs, "loo", "holdout" or "time"
        The folds that trials are scored on. A number gives shuffled folds, in which groups and time order hold.
    metric : str, scorer or None
        One of stacklab's metrics or of scikit-learn's scorers. By default "rmse", or "log_loss" for a classifier.
    random_state : int, RandomState or None
        Seeds the folds, the study, and any part of the estimator that has no seed.

    Attributes
    ----------
    best_params_ : dict
    best_score_ : float
        The metric over the best trial's held-out rows, all folds together.
    best_estimator_ : estimator
    trials_ : DataFrame
        The columns are trial, state, value, params, seconds and chosen.
    study_ : optuna.Study
    classes_ : ndarray of shape (classes,)
        For a classifier.
    """

    _target: Any
    _kernel_columns: Encoder | None = None

    def __init__(
        self,
        estimator: Any,
        space: Any,
        *,
        trials: int = 20,
        cv: Any = 3,
        metric: Any = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.space = space
        self.trials = trials
        self.cv = cv
        self.metric = metric
        self.random_state = random_state

    @without_autolog()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """`sample_weight`, `groups` and `time` have one value per row. Of `time`, only the order matters."""
        learner = unwrap(self, type(self.estimator).__name__)
        rows, seed = training_rows(self, X, y, sample_weight, groups, time), seed_from(self.random_state)
        metric, folds = metric_from(self.metric, rows), folds_from(self.cv, rows, seed)
        if learner.estimator.takes_kernel:  # The index tells each fit which columns are those of its rows.
            rows = rows.with_features(as_table(rows.X).reset_index(drop=True))
        if is_in_sample(folds):
            raise StacklabError("Trials scored in sample would choose whatever overfits most. Give cv other folds.")
        if rows.weight is not None and not learner.estimator.takes_weights:
            warn(f"{learner.name} takes no sample weights, so it is fitted without them. Its scores still use them.")
        if is_classifier(self) and len(np.unique(with_weight(rows).y)) < 2:
            raise StacklabError("Only one class has rows with a weight above 0, so there is nothing to learn.")

        study = Study(_problem(learner, rows, folds, metric, seed), Tuning())
        self._study = _written(study.run(proposer(self.space, self.estimator)), metric)
        self.__dict__.pop("study_", None)
        best = study.chosen
        self.best_params_ = best.configuration.params
        self.best_score_ = np.nan if best.value is None else best.value
        self.trials_ = pd.DataFrame(study.records())
        model = learner.fit(learner.prepare(rows, seed), best.configuration, seed)
        self.best_estimator_, self._target = model.estimator, model.target
        self._kernel_columns = model.encoder if learner.estimator.takes_kernel else None
        if is_classifier(self):
            self.classes_ = self._target.classes[self._target.present]
        return self

    @cached_property
    def study_(self) -> optuna.Study:
        """It is rebuilt from plain data, since a saved model can hold no study."""
        with quiet():
            study = optuna.create_study(direction=self._study["direction"])
            study.add_trials(map(_read_trial, self._study["trials"]))
        return study

    def predict(self, X: Any) -> np.ndarray:
        X = self._features(X)
        if is_classifier(self):  # Some estimators are fitted on codes in place of the labels.
            return self._target.classes[self._target.decided(self.best_estimator_, X)]
        return self.best_estimator_.predict(X)

    @available_if(_inner_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._features(X)
        return self.best_estimator_.predict_proba(X)

    @available_if(_inner_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        X = self._features(X)
        return self.best_estimator_.decision_function(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy or R², as for any scikit-learn estimator, whatever `metric` is."""
        return (ClassifierMixin if is_classifier(self) else RegressorMixin).score(self, X, y, sample_weight)

    def _features(self, X: Any) -> Any:
        X = new_features(self, X)
        return X if self._kernel_columns is None else self._kernel_columns.transform(X)

    def __getstate__(self) -> dict[str, Any]:
        return written_state({k: v for k, v in super().__getstate__().items() if k != "study_"}, _WRITTEN)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(restored_state(state, _WRITTEN))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_")

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.estimator_type = inner.estimator_type
        tags.input_tags = inner.input_tags
        tags.target_tags = replace(inner.target_tags, required=True, multi_output=False)
        tags.regressor_tags = inner.regressor_tags
        tags.classifier_tags = inner.classifier_tags and replace(inner.classifier_tags, multi_label=False)
        return tags


def unwrap(tuned: TunedEstimator, name: str) -> Learner:
    """Its estimator, space and budget as a learner, for a study that it or a stack will run."""
    options = _Options.parse({"trials": tuned.trials})
    factory = Copy.checked(tuned.estimator, "estimator")
    space = {} if proposer(tuned.space, tuned.estimator) else parse_space(tuned.space, tuned.estimator)
    return Learner(name, Estimator(factory, is_users=True), Search(space, trials=options.trials)).stopping_as_asked()


def _written(study: optuna.Study | None, metric: Metric) -> dict[str, Any]:
    trials = [
        {
            "state": trial.state.name,
            "value": trial.value,
            "params": trial.params,
            "distributions": {name: distribution_to_json(own) for name, own in trial.distributions.items()},
            "reported": list(trial.intermediate_values.items()),
        }
        for trial in (study.trials if study else [])
        if trial.state.is_finished()
    ]
    return {"direction": "maximize" if metric.higher_is_better else "minimize", "trials": trials}


def _read_trial(written: dict[str, Any]) -> FrozenTrial:
    return optuna.create_trial(
        state=TrialState[written["state"]],
        value=written["value"],
        params=written["params"],
        distributions={name: json_to_distribution(text) for name, text in written["distributions"].items()},
        intermediate_values=dict(written["reported"]),
    )


def _problem(learner: Learner, rows: Rows, folds: list[Fold], metric: Metric, seed: int) -> TuningProblem:
    """A metric gets decision values if it asks for them or only ranks. That needs every class in every fold."""
    weighted = rows.weight_or_ones > 0
    has_every_class = all(len(np.unique(rows.y[fit][weighted[fit]])) == rows.task.width for fit, _ in folds)
    if has_every_class and hasattr(learner.sample, "decision_function") and (direct := on_decision_values(metric)):
        estimator = replace(learner.estimator, gives_decisions=True)
        return TuningProblem(replace(learner, estimator=estimator), rows, folds, direct, seed)
    only_ranks = metric.takes == "label" or metric.name in ("roc_auc", "average_precision")
    calibrate = gives_scores(learner.sample) and not (has_every_class and only_ranks)
    return TuningProblem(replace(learner, calibrate=calibrate), rows, folds, metric, seed)
