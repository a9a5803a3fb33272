import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """As in a worker. Threads that wait for a busy core make a small network ten times slower."""
    with threadpool_limits(1):
        yield
