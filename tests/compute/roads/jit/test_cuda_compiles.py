"""Every road kernel compiles for a GPU, with the argument types of a real valuation."""

from importlib.util import find_spec

import pytest

from tests.compute.roads.jit.ptx import count_float64, road_launches, to_ptx
from tests.conftest import SIMULATED

NESTED_LOOPS = """
    add.f64 %fd1, %fd1, %fd1;
$L__outer:
    cvt.f64.f32 %fd2, %f1;
$L__inner:
    ld.global.f64 %fd3, [%rd1];
    setp.lt.f64 %p1, %fd2, %fd3;
    @%p1 bra $L__inner;
    @!%p2 bra $L__outer;
    ret;
"""


def test_float64_instructions_are_counted():
    assert count_float64(NESTED_LOOPS) == (7, 3, 1)


@pytest.mark.skipif(SIMULATED or not find_spec("numba_cuda"), reason="needs Numba-CUDA")
def test_kernels_compile_to_ptx_and_paths_stay_in_single_precision():
    from ecoleeway.compute.runtime.gpu import typed_once

    launches = road_launches()
    assert len(launches) == 6
    for name, (kernel, arguments) in launches.items():
        ptx = to_ptx(kernel, arguments)
        assert ".entry" in ptx
        assert kernel.typeof_pyval(typed_once(kernel, arguments)) == kernel.typeof_pyval(arguments)
        if name not in ("regression", "crossings"):
            assert count_float64(ptx).float64 == 0, name
