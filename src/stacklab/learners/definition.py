"""From a learner's YAML definition to a Learner for one task."""

import difflib
from dataclasses import replace
from typing import Any

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt, create_model, field_validator

from stacklab.core.errors import StacklabError, describe, unknown_name
from stacklab.core.estimators import gives_scores
from stacklab.core.target import TargetScale
from stacklab.core.task import Task
from stacklab.core.task_folders import TASKS
from stacklab.core.validation import Section
from stacklab.learners.adapters.base import Adapter
from stacklab.learners.catalog import merged, spelled
from stacklab.learners.conditions import with_conditions_checked
from stacklab.learners.estimator import Estimator
from stacklab.learners.factory import TARGET, Call, check_arguments, imported, parameters_of, parse_calls
from stacklab.learners.learner import Approximation, Learner
from stacklab.learners.limits import Limits
from stacklab.learners.names import library_of
from stacklab.learners.preprocessing import Preprocessing
from stacklab.learners.search import Search
from stacklab.learners.space import Dimension, Params
from stacklab.preprocessing.engineered import STEPS
from stacklab.preprocessing.recipes import RECIPES
from stacklab.preprocessing.step import Output, Step

_NO_ESTIMATOR = "sklearn.dummy.DummyRegressor"
_OUR_ESTIMATORS = "stacklab.learners.estimators."
_SOLVER_PARAMS = {"epsilon", "tol", "cache_size", "max_iter", "shrinking", "verbose", "decision_function_shape"}
"""They say how an SVM is solved, and not which model it is."""


class Options(Section):
    """The keys that may stand at the top of a definition, or in one task's block."""

    preprocess: Any = "scaled"
    params: Params = Field(default_factory=dict)
    space: dict[str, Dimension | None] = Field(default_factory=dict)
    start: list[Params] = Field(default_factory=list)
    margin: NonNegativeFloat = 0.0
    trials: PositiveInt | None = None
    most_trials: PositiveInt | None = None
    target_scale: TargetScale = "as_is"
    unit_free: bool = False
    text_terms: NonNegativeInt = 0
    early_stopping: NonNegativeInt | None = None
    most_rows: PositiveInt | None = None
    worth: PositiveFloat = 1.0
    calibrate: bool = False
    fast_path: bool = False
    adapter: str | None = None
    score_members: bool = False
    columns: list[str] | None = Field(default=None, min_length=1)
    drop: list[str] = Field(default_factory=list)
    screen: PositiveInt | None = None

    @field_validator("columns", "drop", mode="before")
    @classmethod
    def _one_or_many(cls, names: object) -> object:
        return [names] if isinstance(names, str | int) else names

    @field_validator("fast_path", mode="before")
    @classmethod
    def _on_or_off(cls, value: object) -> object:
        """Stored configs have the name of a fast path for true, and null for false."""
        if value in ("boosting", "forest", "neighbours", "ridge", "svm"):
            return True
        return False if value is None else value


_BLOCKS: dict[str, Any] = dict.fromkeys(TASKS, (dict[str, Any] | None, None))
ByTask: Any = create_model("ByTask", __base__=Section, **_BLOCKS)


class Large(ByTask):
    """What to fit instead on many rows. It gets those of the learner's parameters that it has."""

    above_rows: PositiveInt


class Definition(Options, ByTask):
    """The keys of a learner's YAML file."""

    large: Large | None = None


class FromFile(Section):
    """The one key of a learner whose predictions were made elsewhere."""

    file: str


def build_learner(name: str, definition: dict[str, Any], task: Task) -> Learner:
    where = f"learner.{name}"
    if "file" in definition:
        if others := sorted(definition.keys() - {"file"}):
            raise StacklabError(f"{where} has a file of predictions, so nothing is fitted and {others[0]} must go.")
        return Learner(
            name, Estimator(parse_calls({TARGET: _NO_ESTIMATOR})), file=FromFile.parse(definition, where).file
        )
    target = _block_for(Definition.parse(definition, where), task, where)[TARGET]
    served_by = task.usage.block_in(definition)
    for_task = {key: value for key, value in definition.items() if key == served_by or key not in TASKS}
    definition = spelled("learner", name, for_task, library_of(imported(target)))
    parsed = Definition.parse(definition, where)
    block = _block_for(parsed, task, where)
    common = {key: value for key, value in definition.items() if key in Options.model_fields}
    own = {key: block.pop(key) for key in Options.model_fields if key in block}
    if served_by != task.usage.block:  # A fast path knows only its own task's target.
        own["fast_path"] = False
    options = Options.parse(merged(common, own), where)
    learner = _learner(name, block, options, task)
    _check_starts(learner, where)
    if parsed.large is None:
        return learner
    return replace(learner, large=_approximation(learner, parsed.large, block, options, task))


def check_values(call: Call, configurations: list[Params], where: str) -> None:
    """Build the estimator, and refuse parameters that it would reject in every one of the configurations."""
    causes = []
    for params in configurations:
        try:
            estimator = call.build(params)
            if hasattr(estimator, "_parameter_constraints"):
                estimator._validate_params()  # The only public way to run scikit-learn's checks is a whole fit.
        except Exception as error:  # A user's constructor can raise anything.
            causes.append(describe(error))
            continue
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict")):
            raise StacklabError(f"{where}: {type(estimator).__name__} is no estimator: it needs fit and predict.")
        return
    raise StacklabError(f"{where}: {causes[0]}")


def _block_for(blocks: Section, task: Task, where: str) -> dict[str, Any]:
    block = getattr(blocks, task.usage.block_in(dict(blocks)))
    if block is None:
        served = [other for other in TASKS if getattr(blocks, other) is not None]
        cause = (
            f"is for {' and '.join(served)} only" if served else f"has no `{task.usage.block}: {{{TARGET}: ...}}` block"
        )
        raise StacklabError(f"{where} {cause}, and this is {task.name}.")
    if TARGET not in block:
        raise StacklabError(f"{where}.{task.usage.block} needs a {TARGET}, such as sklearn.linear_model.Ridge.")
    return dict(block)


def _learner(name: str, block: dict[str, Any], options: Options, task: Task) -> Learner:
    where = f"learner.{name}"
    block, by_column = task.filled_in(block | options.params)
    call = parse_calls(block)
    space = {key: values for key, values in options.space.items() if values is not None and key not in options.params}
    check_arguments(call, [*call.arguments, *space], where)
    tried = [{key: value} for key, values in space.items() for value in values.extremes]
    check_values(call, [{}, *tried], where)
    space = with_conditions_checked(space, Estimator(call).params | call.arguments, f"{where}.space")
    adapter = None if options.adapter is None else _adapter(options.adapter, name)
    learner = Learner(
        name,
        Estimator(call, options.params, adapter, by_column=by_column),
        Search(space, options.start, options.margin, options.trials, options.most_trials, options.fast_path),
        _preprocessing(options, where),
        Limits(options.early_stopping, options.most_rows, options.worth),
        calibrate=task.usage.has_classes and (options.calibrate or gives_scores(call.build({}))),
        score_members=options.score_members,
    )
    if options.early_stopping and not learner.adapter.stops_early:
        raise StacklabError(
            f"{where}.early_stopping is for XGBoost, LightGBM, CatBoost or an adapter that stops early."
        )
    learner.adapter.check(options.params, learner.preprocessing.output, where)
    return learner.stopping_as_asked()


def _preprocessing(options: Options, where: str) -> Preprocessing:
    """`preprocess` is a recipe's name, or a list of steps that ends with one."""
    listed = options.preprocess if isinstance(options.preprocess, list) else [options.preprocess]
    if not listed or not isinstance(listed[-1], str):
        raise StacklabError(
            f"{where}.preprocess must be a recipe, or a list of steps that ends with one, such as "
            f"[{{{TARGET}: mine.MyStep}}, scaled]. The recipes are: {', '.join(RECIPES)}."
        )
    *steps, recipe = listed
    if recipe not in RECIPES:
        raise unknown_name(f"recipe in {where}.preprocess:", recipe, RECIPES)
    preprocessing = Preprocessing(
        recipe,
        first_steps=[_step(step, f"{where}.preprocess") for step in steps],
        target_scale=options.target_scale,
        unit_free=options.unit_free,
        text_terms=options.text_terms,
        columns=options.columns,
        drop=options.drop,
        screen=options.screen,
    )
    if options.screen and preprocessing.output is Output.AS_GIVEN:
        raise StacklabError(f"{where}.screen ranks encoded features, so it needs another preprocess than {recipe}.")
    return preprocessing


def _step(written: Any, where: str) -> Call:
    call = parse_calls(_with_target(written))
    if not isinstance(call, Call):
        raise StacklabError(
            f"{where}: each step before the recipe needs a {TARGET}, and '{written}' has none. "
            f"The steps that go by a name are: {', '.join(STEPS)}."
        )
    check_arguments(call, list(call.arguments), where)
    try:
        step = call.build({})
    except Exception as error:  # A user's constructor can raise anything.
        raise StacklabError(f"{where}: {describe(error)}") from error
    if not isinstance(step, Step):
        raise StacklabError(f"{where}: {type(step).__name__} is no subclass of stacklab.Step.")
    return call


def _with_target(step: Any) -> Any:
    """A shipped step is written as `arithmetic`, or with its arguments as `{arithmetic: {count: 50}}`."""
    for name, kind in STEPS.items():
        arguments = {} if step == name else step[name] if isinstance(step, dict) and list(step) == [name] else None
        if isinstance(arguments, dict):
            return {TARGET: f"{kind.__module__}.{kind.__name__}", **arguments}
    return step


def _approximation(
    learner: Learner, large: Large, exact: dict[str, Any], options: Options, task: Task
) -> Approximation:
    """`exact` is the learner's own block for this task."""
    block = _block_for(large, task, f"learner.{learner.name}.large")
    if block[TARGET].startswith(_OUR_ESTIMATORS):
        known, _ = parameters_of(imported(block[TARGET]))
        if lacking := _beyond_our_approximation(learner, block[TARGET], known):
            return Approximation(large.above_rows, None, lacking)
        block = {key: value for key, value in exact.items() if key in known} | block
    approximate = _learner(learner.name, block, _narrowed(options, block), task)
    kept = approximate.estimator.fixed | approximate.space
    lacking = [key for key in (*learner.estimator.fixed, *learner.space) if key not in kept]
    return Approximation(large.above_rows, approximate, lacking)


def _check_starts(learner: Learner, where: str) -> None:
    """Refuse a typo in a searched name. Other unknown names are allowed, since a start serves every task."""
    assert isinstance(learner.estimator.factory, Call)
    known = [*learner.space, *learner.estimator.fixed, *parameters_of(learner.estimator.factory.target)[0]]
    searched = {name.casefold(): name for name in learner.space}
    for name in (name for start in learner.search.start for name in start if name not in known):
        if difflib.get_close_matches(name.casefold(), searched, cutoff=0.85):
            raise unknown_name(f"parameter in {where}.start:", name, learner.space)


def _adapter(path: str, name: str) -> type[Adapter]:
    adapter = imported(path)
    if not (isinstance(adapter, type) and issubclass(adapter, Adapter)):
        raise StacklabError(f"learner.{name}.adapter: '{path}' is no subclass of stacklab.Adapter.")
    return adapter


def _beyond_our_approximation(learner: Learner, approximation: str, known: list[str]) -> list[str]:
    """The learner's settings that the approximation cannot imitate, such as a linear kernel."""
    kind = type(learner.sample)
    if kind not in (imported(approximation), imported("sklearn.svm.SVR"), imported("sklearn.svm.SVC")):
        return [f"the class {kind.__name__}"]
    return sorted(learner.changed_params - {*known, *_SOLVER_PARAMS})


def _narrowed(options: Options, block: dict[str, Any]) -> Options:
    """The options with only those parameters that the block's class has."""
    known, _ = parameters_of(parse_calls(block).target)
    params = {key: value for key, value in options.params.items() if key in known}
    space = {key: values for key, values in options.space.items() if key in known}
    return options.model_copy(update={"params": params, "space": space})
