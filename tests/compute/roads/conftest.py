import pytest

from ecoleeway.compute.roads.jit.targets import backend_for
from ecoleeway.compute.runtime.devices import Device
from tests.conftest import SIMULATED


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def backend(request):
    """The CPU, and a real GPU if there is one."""
    return backend_for(Device(request.param))


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def small_backend(request):
    """For cases small enough for the CUDA simulator too."""
    chosen = backend_for(Device(request.param))
    if SIMULATED and chosen.device.kind == "cuda":
        chosen.query_threads = 4
    return chosen
