import pytest

from ecoleeway.compute.devices import Device
from ecoleeway.compute.roads.jit.backends import backend_for
from tests.conftest import SIMULATED


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def backend(request):
    """The CPU, and a real GPU if there is one."""
    return backend_for(Device(request.param))


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def small_backend(request):
    """For cases small enough for the CUDA simulator too."""
    chosen = backend_for(Device(request.param))
    if SIMULATED and chosen.kind == "cuda":
        chosen.query_threads = 4
    return chosen
