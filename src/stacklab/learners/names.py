"""The boosting libraries have several names for a parameter, and ignore a wrong one. Here each gets one main name."""

import inspect
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from stacklab.core.errors import StacklabError, suggestion
from stacklab.learners.space import Params

LIBRARIES = ("xgboost", "lightgbm", "catboost")
PATIENCE = "early_stopping_rounds"

_XGBOOST = {
    "n_estimators": ["num_boost_round", "num_round"],
    "learning_rate": ["eta"],
    "gamma": ["min_split_loss"],
    "reg_alpha": ["alpha"],
    "reg_lambda": ["lambda"],
    "random_state": ["seed"],
    "n_jobs": ["nthread"],
}
_XGBOOST_BEYOND_ITS_CLASSES = """
    aft_loss_distribution aft_loss_distribution_scale boost_from_average debug_synchronize default_direction
    disable_default_eval_metric fail_on_invalid_gpu_id feature_selector huber_slope lambdarank_bias_norm
    lambdarank_normalization lambdarank_num_pair_per_sample lambdarank_pair_method lambdarank_score_normalization
    lambdarank_unbiased max_cached_hist_node ndcg_exp_gain normalize_type num_class one_drop opt_dense_col process_type
    quantile_alpha rate_drop refresh_leaf sample_type seed_per_iteration skip_drop sparse_threshold tolerance top_k
    tweedie_variance_power updater use_rmm
"""
_CATBOOST = {
    "iterations": ["n_estimators", "num_boost_round", "num_trees"],
    "learning_rate": ["eta"],
    "depth": ["max_depth"],
    "l2_leaf_reg": ["reg_lambda"],
    "border_count": ["max_bin"],
    "rsm": ["colsample_bylevel"],
    "random_seed": ["random_state"],
    "loss_function": ["objective"],
    "custom_metric": ["custom_loss"],
    "max_leaves": ["num_leaves"],
    "min_data_in_leaf": ["min_child_samples"],
    PATIENCE: ["od_wait"],
}
_HARMLESS = ("silent", "verbose", "use_label_encoder", "predictor")
"""Earlier versions of the libraries had these, and many programs still pass them. They change no number."""


def library_of(kind: Any) -> str | None:
    """The boosting library that an estimator's class comes from, or derives from."""
    if not hasattr(kind, "fit"):
        return None
    packages = (parent.__module__.partition(".")[0] for parent in getattr(kind, "__mro__", ()))
    return next((package for package in packages if package in LIBRARIES), None)


@cache
def main_names(library: str | None) -> dict[str, str]:
    """For each name that the library has beyond those of its classes, the main one."""
    if library == "lightgbm":
        others = _lightgbms_names()
    elif library == "xgboost":
        others = _XGBOOST | {name: [] for name in _XGBOOST_BEYOND_ITS_CLASSES.split()}
    else:
        others = _CATBOOST if library == "catboost" else {}
    return {name: main for main, names in others.items() for name in (main, *names)}


def under_main_names(params: Mapping[str, Any], library: str | None, where: str) -> Params:
    """It refuses two names that give one parameter different values."""
    renamed: Params = {}
    written: dict[str, str] = {}
    for name, value in params.items():
        main = main_names(library).get(name, name)
        if main in renamed and renamed[main] != value:
            raise two_names(where, written[main], name)
        renamed[main], written[main] = value, name
    return renamed


def two_names(where: str, first: str, second: str) -> StacklabError:
    return StacklabError(f"{where}: '{first}' and '{second}' are two names for one parameter. Give only one of them.")


def check_names(kind: Any, names: Iterable[str], where: str) -> None:
    """Refuse a parameter that neither this class of a boosting library has, nor the library."""
    known = {*constructor_defaults(kind), *main_names(library_of(kind)), *_HARMLESS}
    if unknown := [name for name in names if name not in known]:
        hint = suggestion(unknown[0], sorted(known))
        raise StacklabError(f"{where}: {kind.__name__} has no parameter '{unknown[0]}'. {hint}")


def given_params(booster: Any) -> Params:
    """The parameters of a library's estimator that do not have their defaults."""
    kind: Any = type(booster)
    defaults = constructor_defaults(kind)
    params = booster.get_params(deep=False).items()
    return {name: value for name, value in params if value is not None and repr(value) != repr(defaults.get(name))}


def with_main_names(estimator: Any) -> Any:
    """The estimator, in which any unfitted booster, such as a Pipeline's step, has only main names."""
    if library_of(type(estimator)):
        return _renamed(estimator)
    for name, part in estimator.get_params().items() if hasattr(estimator, "get_params") else []:
        if library_of(type(part)) and (renamed := _renamed(part)) is not part:
            estimator.set_params(**{name: renamed})
    return estimator


def for_set_params(estimator: Any, params: Mapping[str, Any]) -> Params:
    """The parameters under their main names. As in `set_params`, `a__b` is a parameter of the part `a`."""
    parts = {"": estimator} | (estimator.get_params() if any("__" in name for name in params) else {})
    renamed: Params = {}
    written: dict[str, str] = {}
    for name, value in params.items():
        path, joint, own = name.rpartition("__")
        if library := library_of(kind := type(params.get(path, parts.get(path)))):
            check_names(kind, [own], name)
        if (main := path + joint + main_names(library).get(own, own)) in written:
            raise two_names(type(estimator).__name__, written[main], name)
        renamed[main], written[main] = value, name
    return renamed


@cache
def constructor_defaults(kind: Any) -> Params:
    """By name, of a class and its parents."""
    constructors = [vars(parent)["__init__"] for parent in reversed(kind.__mro__[:-1]) if "__init__" in vars(parent)]
    parameters = (each for constructor in constructors for each in inspect.signature(constructor).parameters.values())
    return {each.name: each.default for each in parameters if each.name not in ("self", "args", "kwargs", "params")}


def _renamed(booster: Any) -> Any:
    """Renaming needs a new estimator, since no library can unset a parameter."""
    if not hasattr(booster, "get_params") or _is_fitted(booster):
        return booster
    kind, given = type(booster), given_params(booster)
    check_names(kind, given, kind.__name__)
    renamed = under_main_names(given, library_of(kind), kind.__name__)
    return booster if renamed.keys() == given.keys() else kind(**renamed)


def _is_fitted(booster: Any) -> bool:
    return booster.is_fitted() if hasattr(booster, "is_fitted") else booster.__sklearn_is_fitted__()


def _lightgbms_names() -> dict[str, list[str]]:
    """The main name is that of its scikit-learn classes. It has no public list, and a copy would fall behind."""
    from lightgbm import LGBMModel
    from lightgbm.basic import _ConfigAliases

    preferred = {*constructor_defaults(LGBMModel), PATIENCE}
    groups = _ConfigAliases._get_all_param_aliases().items()
    return {next((name for name in names if name in preferred), own): names for own, names in groups}
