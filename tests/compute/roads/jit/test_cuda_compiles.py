"""Every road kernel compiles for a GPU, with the argument types of a real valuation."""

from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest

from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.reader import load_scenario
from tests.compute.roads.builders import problem_of, solve
from tests.conftest import SIMULATED

pytestmark = pytest.mark.skipif(SIMULATED or not find_spec("numba_cuda"), reason="needs Numba-CUDA")


class Recorder(CpuBackend):
    """Notes each launch that the CUDA backend would make."""

    def __init__(self, kernels):
        self.kernels, self.launches = kernels, {}

    def run_paths(self, step, shape, arguments, *rest):
        work = np.empty((1, 32), np.float32)
        self.launches[self.kernels.path_kernel(step)] = (0, 0, work, arguments)
        super().run_paths(step, shape, arguments, *rest)

    def regress(self, sample, queries, estimates, count):
        self.launches[self.kernels.regression_kernel(2, 3)] = ((sample, queries, estimates),)
        super().regress(sample, queries, estimates, count)

    def count_crossings(self, moves, road):
        counts = super().count_crossings(moves, road)
        self.launches[self.kernels.crossings_kernel] = (moves, road, counts)
        return counts


def test_kernels_compile_to_ptx_and_paths_stay_in_single_precision(monkeypatch):
    from numba import typeof
    from numba.cuda import dispatcher

    from ecoleeway.compute.roads.jit import cuda_backend
    from ecoleeway.compute.runtime.gpu import cuda, typed_once

    # Compiling a called function asks which card it is for.
    card = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: card)
    recorder, scenario = (
        Recorder(cuda_backend),
        load_scenario("koala", {"years": 2, "movement": "published"}),
    )
    Site(scenario).assess(scenario.road, backend=recorder)
    solve(problem_of(scenario), recorder, paths=64, queries=4)
    assert len(recorder.launches) == 6
    for kernel, arguments in recorder.launches.items():
        ptx, _ = cuda.compile_ptx(kernel.py_func, tuple(map(typeof, arguments)), cc=(9, 0))
        assert ".entry" in ptx
        assert kernel.typeof_pyval(typed_once(kernel, arguments)) == kernel.typeof_pyval(arguments)
        if kernel not in (cuda_backend.regression_kernel(2, 3), cuda_backend.crossings_kernel):
            assert not any(f"{op}.f64" in ptx for op in ("add", "mul", "fma.rn")), kernel
