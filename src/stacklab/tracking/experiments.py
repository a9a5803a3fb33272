"""Finding or creating the MLflow experiment that a run goes into."""

from mlflow.entities import Experiment, LifecycleStage
from mlflow.exceptions import MlflowException

from stacklab.tracking.store import Store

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


def _create(store: Store, name: str) -> str:
    try:
        return store.client.create_experiment(name, store.location.artifact_root, _TAGS)
    except MlflowException:
        # No lock covers a server, so another command may just have created it.
        if experiment := store.client.get_experiment_by_name(name):
            return experiment.experiment_id
        raise


def _free_name(store: Store, deleted: Experiment) -> None:
    """A deleted experiment keeps its name and refuses runs. Only an active one can be renamed."""
    store.client.restore_experiment(deleted.experiment_id)
    store.client.rename_experiment(deleted.experiment_id, f"{deleted.name} (deleted, id {deleted.experiment_id})")
    store.client.delete_experiment(deleted.experiment_id)
