import pytest
from threadpoolctl import threadpool_limits

from tests.stacking.doubles import Spy


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """On tables this small, more threads only wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def fits():
    """Every fit of a Spy during the test."""
    Spy.fits.clear()
    return Spy.fits
