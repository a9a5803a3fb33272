"""Several targets of one table: a job for each, in which none of the others is a feature."""

from dataclasses import replace
from typing import Any

from stacklab.config.compose import resolved, unchecked
from stacklab.config.hydra_files import UserFiles
from stacklab.config.hydra_keys import Sweep
from stacklab.config.overrides import Override, as_arguments, expand, text_list
from stacklab.core.errors import StacklabError
from stacklab.data.columns.table import tidy_name
from stacklab.data.settings import DataSettings
from stacklab.data.sources import open_source

_TARGET = "data.target"


def with_one_target_each(sweep: Sweep, files: UserFiles) -> Sweep:
    """Turn a list of targets into one job for each. A sweep over targets already has its jobs."""
    typed = [[override.value for override in job if override.key == _TARGET][-1:] for job in sweep.jobs]
    values = {value for own in typed for value in own}
    if len(values) <= 1 and not any(map(_looks_like_a_list, values)) and files.folder is None:
        return sweep  # Composing is slow, and no shipped file has several targets.
    data = [_data_keys(job, files, number) for number, job in enumerate(sweep.jobs)]
    targets = [_targets(keys) for keys in data]
    swept = [name for own, is_typed in zip(targets, typed, strict=True) if is_typed for name in own]
    jobs = []
    for job, keys, own, is_typed in zip(sweep.jobs, data, targets, typed, strict=True):
        jobs += [_for_target(job, keys, name, swept if is_typed else own) for name in own] or [job]
    return replace(sweep, jobs=jobs, is_multirun=sweep.is_multirun or len(jobs) > 1)


def _data_keys(job: list[Override], files: UserFiles, number: int) -> dict[str, Any]:
    return resolved(unchecked(job, files)[0], job, number)["data"]


def _targets(data: dict[str, Any]) -> list[str]:
    """Text in brackets is a list, unless the table has a column of that very name."""
    target = data.get("target")
    if _looks_like_a_list(target) and not _has_column(data, str(target)):
        target = text_list(str(target))
    if target == []:
        raise StacklabError("data.target is an empty list. Name the column to predict.")
    names = target if isinstance(target, list) else [] if target is None else [target]
    return list(dict.fromkeys(map(str, names)))


def _for_target(job: list[Override], data: dict[str, Any], target: str, every: list[str]) -> list[Override]:
    if target != str(data["target"]):
        job = [*(override for override in job if override.key != _TARGET), _override(_TARGET, target)]
    if not (others := [name for name in every if tidy_name(name) != tidy_name(target)]):
        return job
    dropped = DataSettings.parse({"drop": data.get("drop")}, "data").drop
    drop = [name for name in dict.fromkeys([*dropped, *others]) if name != target]
    return [*job, replace(_override("data.drop", drop), is_implied=True)]


def _override(key: str, value: object) -> Override:
    [[override]] = expand(list(as_arguments({key: value})), sweep=False, user_folder=None)
    return override


def _looks_like_a_list(value: object) -> bool:
    return isinstance(value, str) and value.startswith("[") and value.endswith("]")


def _has_column(data: dict[str, Any], name: str) -> bool:
    try:
        return bool(open_source(DataSettings.parse(data, "data"), seed=0).table.find([name]))
    except StacklabError:  # Each job then reads the table by its own target, and reports what is wrong.
        return False
