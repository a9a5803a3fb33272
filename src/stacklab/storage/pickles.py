"""Pickles an estimator through the written form of a model, so that the pickle names no internal class."""

from collections.abc import Collection
from typing import Any

from stacklab.storage.migrations.table import upgraded
from stacklab.storage.models import MODEL_FORMAT_VERSION, from_written, to_written
from stacklab.storage.results import check_format

PICKLE_FORMAT_VERSION = 2


def written_state(state: dict[str, Any], fitted: Collection[str]) -> dict[str, Any]:
    """`fitted` names the attributes that hold our own objects."""
    versions = {"_pickle_version": PICKLE_FORMAT_VERSION, "_model_version": MODEL_FORMAT_VERSION}
    return state | {name: to_written(state[name]) for name in fitted if name in state} | versions


def restored_state(stored: dict[str, Any], fitted: Collection[str]) -> dict[str, Any]:
    state = dict(stored)
    check_format(version := state.pop("_pickle_version", 1), PICKLE_FORMAT_VERSION, "The pickled estimator")
    state = upgraded("pickle", state, version)
    check_format(of_model := state.pop("_model_version"), MODEL_FORMAT_VERSION, "The pickled estimator")
    return state | {name: from_written(state[name], of_model) for name in fitted if name in state}
