"""Writing a run's studies as an Optuna storage."""

import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import optuna
import pandas as pd
from optuna.trial import FrozenTrial, TrialState

from stacklab.core.errors import StacklabError
from stacklab.stats.parameters import Tried, tried_by_learner
from stacklab.stats.scores import metric_of_run
from stacklab.storage.ownership import holds_something, written_whole
from stacklab.storage.tables import RunResult
from stacklab.tuning.search import quiet

_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "failed": TrialState.FAIL}


def write_studies(run: RunResult, file: Path) -> int:
    """Returns their number."""
    if run.trials.empty:
        raise StacklabError(f"The run '{run.manifest.name}' tuned nothing, so it has no studies.")
    if holds_something(file):  # It may have studies of the user's, or notes that they made in a dashboard.
        raise StacklabError(f"-o: '{file}' exists, and whatever it holds would be lost. Delete it, or name another.")
    # Optuna commits every value by itself. In memory that costs little.
    with quiet(), closing(sqlite3.connect(":memory:", check_same_thread=False)) as memory:
        storage = optuna.storages.RDBStorage("sqlite://", engine_kwargs={"creator": lambda: memory})
        for learner, tried in tried_by_learner(run.trials, run.manifest).items():
            _add_studies(storage, run, learner, tried)
        with written_whole(file) as draft, closing(sqlite3.connect(draft)) as on_disk:
            memory.backup(on_disk)
        count = len(storage.get_all_studies())
        storage.remove_session()
    return count


def _add_studies(storage: optuna.storages.BaseStorage, run: RunResult, learner: str, tried: Tried) -> None:
    metric = metric_of_run(run)
    for (split, fold), trials in tried.trials.groupby(["split", "fold"], sort=False):
        study = optuna.create_study(
            storage=storage,
            study_name=f"{learner}, split {split}, {f'fold {fold}' if str(fold).isdecimal() else fold}",
            direction="maximize" if metric.higher_is_better else "minimize",
        )
        study.set_user_attr("stacklab", {"run": run.run_id, "metric": metric.name})
        start = datetime.fromisoformat(run.manifest.started).replace(tzinfo=None)
        for _, row in trials.iterrows():
            trial = _frozen(row, tried)
            trial.datetime_start, trial.datetime_complete = start, (start := start + timedelta(seconds=row["seconds"]))
            study.add_trial(trial)


def _frozen(row: pd.Series, tried: Tried) -> FrozenTrial:
    """A trial whose score is undefined counts as failed. Parameters that were not sampled become attributes."""
    state = _STATES[row["state"]] if pd.notna(row["value"]) else TrialState.FAIL
    params = tried.as_held(row["params"])
    others = {name: value for name, value in row["params"].items() if name not in params}
    return optuna.create_trial(
        state=state,
        value=None if state is TrialState.FAIL else row["value"],
        params=params,
        distributions={name: tried.distributions[name] for name in params},
        user_attrs=others | {"chosen": bool(row["chosen"])},
    )
