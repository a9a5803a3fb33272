"""Finding or creating the MLflow experiment that a run goes into."""

import os
from contextlib import suppress

from mlflow import MlflowClient
from mlflow.entities import Experiment, LifecycleStage
from mlflow.exceptions import MlflowException

from stacklab.core.errors import StacklabError
from stacklab.tracking.location import DATABASE_NAME, Location, locate
from stacklab.tracking.store import Store, check_server

# Without this the UI opens an experiment in its view for language models, which has no runs table.
_TAGS = {"mlflow.experimentKind": "custom_model_development"}


def ensure_experiment(store: Store, name: str) -> str:
    """The id of the active experiment of that name."""
    with store.exclusive():
        experiment = store.client.get_experiment_by_name(name)
        if experiment is None:
            return _create(store, name)
        if experiment.lifecycle_stage == LifecycleStage.DELETED:
            _free_name(store, experiment)
            return _create(store, name)
        return experiment.experiment_id


def name_of_experiment(experiment_id: str, location: Location) -> str:
    """The name for MLFLOW_EXPERIMENT_ID. The id is looked up in the store that MLflow itself is set to use."""
    if os.environ.get("MLFLOW_TRACKING_URI"):
        location = locate(None)
    elif not (mlflows_default := locate(f"sqlite:///{DATABASE_NAME}")).is_missing:
        location = mlflows_default
    if not location.is_missing:
        check_server(location)
        with suppress(MlflowException):
            return MlflowClient(location.uri, registry_uri=location.uri).get_experiment(experiment_id).name
    raise StacklabError(
        f"MLFLOW_EXPERIMENT_ID is {experiment_id}, but the store at {location.display} gives no experiment of that id. "
        "Unset it, or name one with tracking.experiment."
    )


def _create(store: Store, name: str) -> str:
    try:
        return store.client.create_experiment(name, store.location.artifact_root, _TAGS)
    except MlflowException:
        # No lock covers a server, so another command may just have created it.
        if experiment := store.client.get_experiment_by_name(name):
            return experiment.experiment_id
        raise


def _free_name(store: Store, deleted: Experiment) -> None:
    """Rename a deleted experiment, so that its name can be used again. MLflow renames only active experiments."""
    store.client.restore_experiment(deleted.experiment_id)
    store.client.rename_experiment(deleted.experiment_id, f"{deleted.name} (deleted, id {deleted.experiment_id})")
    store.client.delete_experiment(deleted.experiment_id)
