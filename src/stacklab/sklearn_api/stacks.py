"""Stacks as scikit-learn estimators. They fit with the same code as a run does."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    MetaEstimatorMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import Bunch, InputTags, Tags
from sklearn.utils.validation import check_is_fitted

from stacklab.core.autolog import without_autolog
from stacklab.core.errors import StacklabError
from stacklab.core.estimators import gives_scores
from stacklab.core.folds import make_folds
from stacklab.core.metrics import Metric
from stacklab.core.names import INTERCEPT
from stacklab.core.public import exported_from
from stacklab.core.rows import Features, Rows
from stacklab.core.scorers import metric_from
from stacklab.data.schema import Schema
from stacklab.learners.conventions import input_tags
from stacklab.preprocessing.encoding import side_by_side
from stacklab.sklearn_api import frames
from stacklab.sklearn_api.arguments import Arguments, meta_from, metric_of, spec_from, threshold_from
from stacklab.sklearn_api.fitted_members import fitted_member
from stacklab.sklearn_api.fitting import fit_stage
from stacklab.sklearn_api.inputs import folds_from, new_features, seed_from, through_schema, training_rows, with_schema
from stacklab.sklearn_api.members import DROP, by_name, is_definition, is_dropped, parameters, with_parameter
from stacklab.sklearn_api.recipe import Recipe, is_recipe, recipe_for
from stacklab.stacking.combining import fit_combiner
from stacklab.stacking.fitted import FittedStack, stack_of, with_threshold
from stacklab.stacking.meta_learners.base import MetaLearner
from stacklab.stacking.meta_learners.estimator import EstimatorBlend
from stacklab.stacking.second_stage import evaluate
from stacklab.stacking.spec import check_folds, check_spec
from stacklab.stacking.split_data import SplitData
from stacklab.storage.pickles import restored_state, written_state

_WRITTEN = ("_stack", "_predictions", "_schema")


class _Stack(TransformerMixin, MetaEstimatorMixin, BaseEstimator):
    estimators: Any
    metric: Any
    _schema: Schema | None = None
    """None where X needs no reading."""
    # These are also the values of a pickle that is older than the parameters.
    budget: float | None = None
    threshold: float | str | None = None

    @without_autolog()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None) -> Self:
        """`sample_weight`, `groups` and `time` have one value per row. Of `time`, only the order matters."""
        rows = training_rows(self, X, y, sample_weight, groups, time)
        arguments, recipe = self._arguments(rows)
        spec, meta, seed = spec_from(arguments, rows), meta_from(arguments, rows), seed_from(arguments.random_state)
        if recipe:
            spec = replace(spec, portfolio=tuple(name for name, _ in recipe.members))
        if recipe and recipe.held_out and arguments.cv == recipe.arguments["cv"]:
            folds = make_folds(rows, seed, "holdout", test_size=recipe.held_out)
        else:
            folds = folds_from(arguments.cv, rows, seed, arguments.repeats)
        needs_schema = spec.passthrough or not all(learner.estimator.is_users for learner in spec.layers[0])
        rows, self._schema = with_schema(rows) if needs_schema else (rows, None)
        spec = spec.with_free_text(self._schema.free_text if self._schema else [])
        by_position = {str(position): [str(position)] for position in range(getattr(self, "n_features_in_", 0))}
        spec = spec.with_columns(self._schema.features_by_column if self._schema else by_position)
        check_spec(spec, rows)
        check_folds(spec, folds)

        stage = fit_stage(spec, SplitData.of_all(rows, folds, seed), arguments.budget, arguments.n_jobs)
        self._predictions = stage.predictions().top
        self._stack = self._deciding(stack_of(stage, meta), arguments)
        self.members_, self.trials_ = (frames.result_table(name, stage.records()) for name in ("members", "trials"))
        self.oof_ = self._member_columns(self._predictions.oof, frames.index_of(rows.X)[stage.predicted])
        return self

    def predict_members(self, X: Any) -> pd.DataFrame:
        """What the meta-learner is applied to for new rows, with the columns of `oof_`."""
        X = new_features(self, X)
        return self._member_columns(self._stack.members(through_schema(self._schema, X), X), frames.index_of(X))

    def transform(self, X: Any) -> Any:
        """The meta-learner's input, as in scikit-learn's stacks: the members, then any features that pass through."""
        members, features = self._members_and_features(X)
        return side_by_side(self._stack.task.as_features(members), self._stack.combiner.encoded(members, features))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the columns that `transform` gives."""
        check_is_fitted(self)
        given = OneToOneFeatureMixin.get_feature_names_out(self, input_features)  # It checks them against the fit's.
        if (encoder := self._stack.combiner.encoder) is None:
            return np.array(self.oof_.columns, dtype=object)
        passed = encoder.names if self._schema else given
        return np.array([*self.oof_.columns, *passed], dtype=object)

    @property
    def named_estimators_(self) -> Bunch:
        """By name, each fitted member of the first layer, or "drop"."""
        check_is_fitted(self)
        names = dict.fromkeys(self.members_["learner"])  # The first layer's come first.
        fitted = {
            name: fitted_member(fits, self._stack.task, self._schema)
            for name, fits in zip(names, self._stack.layers[0].fits, strict=False)
        }
        return Bunch(**{name: fitted.get(name, DROP) for name in by_name(self.estimators) or fitted})

    def cv_scores(self) -> pd.Series:
        """Every metric of the meta-learner, cross-validated over `oof_`. They are a little optimistic."""
        check_is_fitted(self)
        if self._predictions.in_sample:
            raise StacklabError("In-sample predictions cannot be cross-validated. Fit with other folds.")
        meta, by = self._second_stage()
        threshold = threshold_from(self._arguments(self._predictions.rows)[0], self._predictions.rows)
        rows = self._predictions.rows
        metrics = list(
            {metric.name: metric for metric in (*self._stack.task.metrics, metric_from(self.metric, rows))}.values()
        )
        found = evaluate(self._predictions, {"final_estimator": meta}, metrics, by, threshold)
        if not (scores := [score for score in found.records["scores"] if score["kind"] == "stack"]):
            raise StacklabError("The out-of-fold rows are too few to cross-validate the meta-learner.")
        return pd.Series({score["metric"].removeprefix("cv_"): score["value"] for score in scores})

    def recombine(self, final_estimator: Any) -> Self:
        """A fitted copy with another meta-learner. It shares the members, and fits none of them again."""
        check_is_fitted(self)
        other = copy.copy(self).set_params(final_estimator=final_estimator)
        before, after = (stack._arguments(self._predictions.rows)[0] for stack in (self, other))
        if before.takes_decision_values != after.takes_decision_values and self._has_member_without_probabilities():
            raise StacklabError(
                "A member without predict_proba gives decision values to an estimator, and probabilities to a "
                "named meta-learner. To change from one to the other, fit again."
            )
        meta, metric = other._second_stage()
        stack = replace(self._stack, combiner=fit_combiner(meta, self._predictions.matrix(metric)))
        other._stack = other._deciding(stack, after)
        return other

    @property
    def weights_(self) -> pd.Series | pd.DataFrame:
        return self._coefficients().drop(INTERCEPT, errors="ignore")

    @property
    def intercept_(self) -> float | pd.Series:
        return self._coefficients().reindex([INTERCEPT], fill_value=0.0).iloc[0]

    @property
    def final_estimator_(self) -> Any:
        check_is_fitted(self)
        if not isinstance(blend := self._stack.combiner.blend, EstimatorBlend):
            raise AttributeError("This meta-learner is no scikit-learn estimator. See weights_.")
        return blend.model.estimator

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, also each member under its name, and its parameters as `<name>__<parameter>`."""
        params = super().get_params(deep=deep)
        for name, member in by_name(self.estimators).items() if deep else []:
            params = {name: member} | {f"{name}__{key}": value for key, value in parameters(member).items()} | params
        return params

    def set_params(self, **params: Any) -> Self:
        """A member's name replaces that member, or leaves it out if the value is "drop"."""
        self.estimators = params.pop("estimators", self.estimators)
        named = by_name(self.estimators)
        replaced = {name: params.pop(name) for name in named.keys() & params.keys() - self._get_param_names()}
        for name, _, key in [key.partition("__") for key in params]:
            if isinstance(member := (named | replaced).get(name), str | dict) and key and not is_dropped(member):
                replaced[name] = with_parameter(member, key, params.pop(f"{name}__{key}"))
        if replaced:
            self.estimators = list((named | replaced).items())
        return super().set_params(**params)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = [_input_tags(member) for member in by_name(self.estimators).values() if not is_dropped(member)]
        tags.input_tags.allow_nan = all(member.allow_nan for member in inputs)
        tags.input_tags.sparse = all(member.sparse for member in inputs)
        tags.input_tags.string = any(member.string for member in inputs) or is_recipe(self.estimators)
        tags.input_tags.pairwise = bool(inputs) and all(member.pairwise for member in inputs)
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "oof_")

    def __getstate__(self) -> dict[str, Any]:
        return written_state(super().__getstate__(), _WRITTEN)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(restored_state(state, _WRITTEN))

    def _second_stage(self) -> tuple[MetaLearner, Metric]:
        """They follow from the parameters, so a pickle need not hold them."""
        arguments, _ = self._arguments(rows := self._predictions.rows)
        return meta_from(arguments, rows), metric_of(arguments, rows)

    def _arguments(self, rows: Rows) -> tuple[Arguments, Recipe | None]:
        """Under a recipe, a parameter that keeps its default gets the recipe's value."""
        params = self.get_params(deep=False)
        if not is_recipe(self.estimators):
            return Arguments.parse(params), None
        recipe, defaults = recipe_for(rows), type(self)(self.estimators).get_params(deep=False)
        taken = {name: own for name, own in recipe.arguments.items() if repr(params[name]) == repr(defaults[name])}
        return Arguments.parse(params | taken | {"estimators": recipe.members}), recipe

    def _deciding(self, stack: FittedStack, arguments: Arguments) -> FittedStack:
        if (threshold := threshold_from(arguments, self._predictions.rows)) is None:
            return stack
        meta, metric = self._second_stage()
        return with_threshold(stack, threshold, meta, self._predictions, metric)

    def _member_columns(self, predictions: np.ndarray, index: pd.Index) -> pd.DataFrame:
        return frames.member_columns(predictions, self._stack.combiner.members, self._stack.task, index)

    def _predict(self, X: Features) -> np.ndarray:
        members, features = self._members_and_features(X)
        return self._stack.combiner.predict(members, features)

    def _members_and_features(self, X: Features) -> tuple[np.ndarray, Features]:
        raw = new_features(self, X)
        X = through_schema(self._schema, raw)
        members = self._stack.members(X, raw)
        if not (is_finite := np.isfinite(members).all(axis=(0, 2))).all():
            raise StacklabError(
                f"'{self._stack.combiner.members[is_finite.argmin()]}' predicted NaN or infinity for these rows."
            )
        return members, X

    def _coefficients(self) -> pd.Series | pd.DataFrame:
        check_is_fitted(self)
        if not (weights := self._stack.combiner.weights()):
            raise AttributeError("This meta-learner has no weight for each member.")
        return frames.weights(weights, self._stack.task)

    def _has_member_without_probabilities(self) -> bool:
        lists = [self.estimators, *(self.get_params(deep=False)["layers"] or [])]
        return any(gives_scores(member) for entries in lists for member in by_name(entries).values())


@exported_from("stacklab")
class StackRegressor(RegressorMixin, _Stack):
    """Regressors, combined by a meta-learner that is fitted on their out-of-fold predictions.

    Parameters
    ----------
    estimators : list or "best"
        Learner names such as "ridge", which are preprocessed and tuned, or (name, member) pairs. A member is an
        estimator, which is used as given, a learner's name, a dict that defines a learner, or "drop".
        "best" is the recipe of `experiment=best`. It also sets `final_estimator`, `cv`, `test_predictions` and
        `tuning`, where they keep their defaults.
    final_estimator : str, dict or estimator
        A meta-learner's name, a definition such as `{"base": "ols", "intercept": True}`, or any estimator.
    cv : int, splitter, list of index pairs, "loo", "holdout", "time" or "in_sample"
        A number gives shuffled folds, in which groups and time order hold.
    repeats : int
        How often shuffled folds are drawn. A row's predictions are averaged.
    test_predictions : "refit" or "fold_average"
        Whether new rows go to members refitted on all rows, or to the mean of the fold models.
    passthrough : bool
        Whether extra layers and the meta-learner also get the features.
    layers : list of lists or None
        Extra layers between the members and the meta-learner, each written like `estimators`.
    tuning : "nested", "shared" or "none"
        A study inside every fold, one per learner on the stacking folds, or none.
    trials, inner_folds : int
        The size of each study, and the folds that a nested one is scored on.
    keep : "best" or "all"
        Under shared tuning, "all" makes every trial a member.
    metric : str, scorer or None
        What tuning and selection use. By default "rmse".
    budget : float or None
        The seconds to spend on fitting. It cannot cut the work of estimator objects.
    n_jobs : int or None
        As in scikit-learn: None is one process, and -1 all cores.
    random_state : int, RandomState or None
        Seeds the folds, the studies, and any part of an estimator that has no seed.

    Attributes
    ----------
    oof_ : DataFrame of shape (predicted rows, members)
        The out-of-fold matrix that the meta-learner was fitted on, under the index of X.
    weights_ : Series by member
    intercept_ : float
        These two exist if the meta-learner is linear.
    final_estimator_ : estimator
        Exists if the meta-learner is a scikit-learn estimator.
    named_estimators_ : Bunch
        By name, the fitted members.
    members_, trials_ : DataFrame
        Each member's learner and parameters, and every trial of the stack's studies.
    """

    def __init__(
        self,
        estimators: Any,
        final_estimator: Any = "nnls",
        *,
        cv: Any = 5,
        repeats: int = 1,
        test_predictions: str = "refit",
        passthrough: bool = False,
        layers: Any = None,
        tuning: str = "nested",
        trials: int = 20,
        inner_folds: int = 3,
        keep: str = "best",
        metric: Any = None,
        budget: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.final_estimator = final_estimator
        self.cv = cv
        self.repeats = repeats
        self.test_predictions = test_predictions
        self.passthrough = passthrough
        self.layers = layers
        self.tuning = tuning
        self.trials = trials
        self.inner_folds = inner_folds
        self.keep = keep
        self.metric = metric
        self.budget = budget
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict(self, X: Any) -> np.ndarray:
        """Of shape (rows,)."""
        return self._predict(X)[:, 0]


@exported_from("stacklab")
class StackClassifier(ClassifierMixin, _Stack):
    """Classifiers, combined by a meta-learner that is fitted on their out-of-fold probabilities.

    It has the parameters and attributes of `StackRegressor`, with these differences.

    Parameters
    ----------
    final_estimator : str, dict, estimator or None
        By default "greedy", or "logistic" with passthrough.
    member_output : "proba" or "label"
        With "label", a member gives 1 to its likeliest class and 0 to the others.
    metric : str, scorer or None
        By default "log_loss".
    threshold : float, "tuned" or None
        For two classes, the probability from which `predict` gives the second. "tuned" chooses it by `metric`.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
    threshold_ : float
        Exists if `threshold` is set.
    oof_ : DataFrame
        A column `<member>:<class>` for every class; of two classes, for the second alone.
    weights_, intercept_
        Where they differ by class, a DataFrame with a column per class, and a Series by class.
    """

    def __init__(
        self,
        estimators: Any,
        final_estimator: Any = None,
        *,
        cv: Any = 5,
        repeats: int = 1,
        test_predictions: str = "refit",
        passthrough: bool = False,
        layers: Any = None,
        member_output: str = "proba",
        tuning: str = "nested",
        trials: int = 20,
        inner_folds: int = 3,
        keep: str = "best",
        metric: Any = None,
        threshold: float | str | None = None,
        budget: float | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.final_estimator = final_estimator
        self.cv = cv
        self.repeats = repeats
        self.test_predictions = test_predictions
        self.passthrough = passthrough
        self.layers = layers
        self.member_output = member_output
        self.tuning = tuning
        self.trials = trials
        self.inner_folds = inner_folds
        self.keep = keep
        self.metric = metric
        self.threshold = threshold
        self.budget = budget
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def classes_(self) -> np.ndarray:
        check_is_fitted(self)
        return np.asarray(self._stack.task.labels)

    @property
    def threshold_(self) -> float:
        check_is_fitted(self)
        if (cut := getattr(self._stack.task, "cut", None)) is None:
            raise AttributeError("This stack has no threshold, so it predicts the likeliest class.")
        return cut

    def predict_proba(self, X: Any) -> np.ndarray:
        """Of shape (rows, classes), in the order of `classes_`."""
        return self._predict(X)

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest label of each row, or what the threshold or a final estimator object decides."""
        check_is_fitted(self)
        if hasattr(self, "threshold_"):
            return self._stack.task.scored_as(self._predict(X), "label")
        if isinstance(blend := self._stack.combiner.blend, EstimatorBlend):
            members, features = self._members_and_features(X)
            target: Any = blend.model.target
            inputs = blend.inputs(members, self._stack.combiner.encoded(members, features))
            return self.classes_[target.decided(blend.model.estimator, inputs)]
        return self.classes_[self._predict(X).argmax(axis=1)]


def _input_tags(member: Any) -> InputTags:
    return InputTags(allow_nan=True, sparse=True, string=True) if is_definition(member) else input_tags(member)
