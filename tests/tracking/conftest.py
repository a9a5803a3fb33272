import pytest

from tests.tracking.stores import new_store


@pytest.fixture
def store(tmp_path):
    return new_store(tmp_path / "mlruns")
