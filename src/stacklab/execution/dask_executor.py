"""Work units on a Dask cluster. Workers need stacklab installed, but no shared disk and no MLflow."""

import logging
import tempfile
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import cloudpickle
import dask
from distributed import Client, KilledWorker, LocalCluster, as_completed
from joblib import effective_n_jobs

from stacklab.core.errors import StacklabError, describe, warn
from stacklab.core.rows import SharedFeatures, fingerprint
from stacklab.execution.code import installed_version, named_libraries, portable_identity, user_modules
from stacklab.execution.executors import worker_keeps_dying
from stacklab.execution.worker import work
from stacklab.stacking.layers import Finished
from stacklab.stacking.units import Unit, UnitResult

_CONNECT_SECONDS = 10


class DaskExecutor:
    def __init__(self, address: str | None, n_jobs: int | None) -> None:
        self.address, self.n_jobs = address, n_jobs
        self._client: Any = None
        self._opened = ExitStack()
        self._sent: dict[str, Any] = {}

    @property
    def workers(self) -> int:
        if self.address is None:
            return effective_n_jobs(self.n_jobs or -1)
        return max(1, sum(self._connect().nthreads().values()))

    def run(self, units: list[Unit], started: Callable[[], None]) -> Finished:
        client = self._connect()
        # A table that the last batch sent stays on the cluster if this one needs it too.
        keys = {features: fingerprint(features) for features in {unit.features for unit in units}}
        self._sent = {key: self._sent.get(key) or _send(client, features) for features, key in keys.items()}
        futures = {self._submit(n, unit, self._sent[keys[unit.features]]): unit for n, unit in enumerate(units)}
        try:
            started()
            for future in as_completed(futures, loop=client.loop):
                yield _result(future, futures[future])
                future.release()
        finally:
            for future in futures:
                future.release()

    def close(self) -> None:
        self._sent.clear()
        self._opened.close()

    def _connect(self) -> Any:
        if self._client is None:
            logging.getLogger("distributed").setLevel(logging.ERROR)
            self._client = self._client_of(self.address or self._local_cluster())
        return self._client

    def _client_of(self, cluster: Any) -> Any:
        try:
            client = Client(cluster, set_as_default=False, timeout=_CONNECT_SECONDS)
        except (OSError, ValueError) as error:
            raise StacklabError(f"Cannot reach the Dask scheduler at {cluster}: {describe(error)}") from None
        self._opened.callback(client.close)
        if not client.nthreads():
            warn(f"The Dask cluster at {cluster} has no workers yet. The run waits for one.")
        return client

    def _local_cluster(self) -> Any:
        scratch = self._opened.enter_context(tempfile.TemporaryDirectory(prefix="stacklab-"))
        with dask.config.set({"temporary-directory": scratch}):
            cluster = LocalCluster(
                n_workers=effective_n_jobs(self.n_jobs or -1),
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",  # With None, Dask still serves its status pages on port 8787.
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
                preload=["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],  # Ctrl-C is ours to handle.
            )
        return self._opened.enter_context(cluster)

    def _submit(self, number: int, unit: Unit, features: Any) -> Any:
        light = _pickled(replace(unit, features=SharedFeatures(None)))
        key = f"{unit.learner.name}-{uuid.uuid4().hex}"
        arguments = (number, light, features, portable_identity() | named_libraries(unit.targets))
        return self._client.submit(_work_remotely, *arguments, key=key, priority=-number)  # In order, as joblib does.


def _send(client: Any, features: SharedFeatures) -> Any:
    """Send the rows as a task. Unlike with `scatter`, the scheduler can send them again if their worker dies."""
    return client.submit(cloudpickle.loads, cloudpickle.dumps(features), key=f"rows-{uuid.uuid4().hex}")


def _result(future: Any, unit: Unit) -> tuple[int, UnitResult]:
    try:
        return future.result()
    except KilledWorker:
        raise worker_keeps_dying(unit) from None
    except StacklabError:
        raise
    except Exception as error:  # A learner's own fault is in its result, so this one is the cluster's.
        raise StacklabError(
            f"The Dask cluster failed: {describe(error)} Its scheduler and workers need stacklab and the learners' "
            "libraries installed. What was finished is in the cache."
        ) from error


def _pickled(unit: Unit) -> bytes:
    """Pickle the unit together with the user's own modules, which the workers do not have."""
    modules = user_modules(unit.targets)
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(unit)
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _work_remotely(
    number: int, light: bytes, features: SharedFeatures, driver: dict[str, str]
) -> tuple[int, UnitResult]:
    own = portable_identity()
    own = own | {name: installed_version(name) or "absent" for name in driver.keys() - own.keys()}
    if other := [f"{name} {own.get(name)}, not {wanted}" for name, wanted in driver.items() if own.get(name) != wanted]:
        raise StacklabError(
            f"A Dask worker has other versions than this machine ({'; '.join(other)}), so its results could differ. "
            "Install the same versions there."
        )
    return work(number, replace(cloudpickle.loads(light), features=features))
