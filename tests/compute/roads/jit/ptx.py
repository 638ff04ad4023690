"""The road kernels as PTX, with the argument types of a real valuation and with no GPU."""

import re
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from numba import typeof

from ecoleeway.compute.roads.jit.cpu_backend import CpuBackend
from ecoleeway.compute.roads.site import Site
from ecoleeway.models.roads.reader import load_scenario
from tests.compute.roads.builders import problem_of, solve

_CARD = SimpleNamespace(compute_capability=(9, 0))
# These only carry a number, at the same speed whatever it holds.
_MOVES = "ld", "st", "mov", "selp"


class _Recorder(CpuBackend):
    """Notes each launch that the CUDA backend would make."""

    def __init__(self, kernels):
        self.kernels, self.launches = kernels, {}

    def run_paths(self, step, shape, arguments, *rest):
        work = np.empty((1, 32), np.float32)
        self.launches[step.__name__] = self.kernels.path_kernel(step), (0, 0, work, arguments)
        super().run_paths(step, shape, arguments, *rest)

    def regress(self, sample, queries, estimates, *rest):
        kernel = self.kernels.regression_kernel(2, 3)
        self.launches["regression"] = kernel, (0, (sample, queries, estimates))
        super().regress(sample, queries, estimates, *rest)

    def count_crossings(self, moves, road):
        counts = super().count_crossings(moves, road)
        self.launches["crossings"] = self.kernels.crossings_kernel, (moves, road, counts)
        return counts


def road_launches():
    """Each kernel and its arguments, by name."""
    from ecoleeway.compute.roads.jit import cuda_backend

    recorder = _Recorder(cuda_backend)
    scenario = load_scenario("koala", {"years": 2, "movement": "published"})
    Site(scenario).assess(scenario.road, backend=recorder)
    solve(problem_of(scenario), recorder, paths=64, queries=4)
    return recorder.launches


def to_ptx(kernel, arguments):
    from ecoleeway.compute.runtime.gpu import cuda

    # Compiling a called function asks which card it is for.
    with patch("numba.cuda.dispatcher.get_current_device", lambda: _CARD):
        types = tuple(map(typeof, arguments))
        return cuda.compile_ptx(kernel.py_func, types, cc=_CARD.compute_capability)[0]


class Counts(NamedTuple):
    instructions: int
    float64: int
    in_innermost_loops: int


def count_float64(ptx):
    """A loop runs from a label to the last branch back to it."""
    operations, labels, loops = [], {}, {}
    for line in map(str.strip, ptx.splitlines()):
        if label := re.fullmatch(r"(\$\w+):", line):
            labels[label[1]] = len(operations)
        elif found := re.fullmatch(r"(?:@!?%p\d+\s+)?([a-z][\w.]*)\s*(.*);", line):
            if found[1].startswith("bra") and found[2] in labels:
                loops[found[2]] = range(labels[found[2]], len(operations) + 1)
            operations.append(found[1].split("."))
    innermost = {
        place
        for loop in loops.values()
        if not any(
            other != loop and other[0] in loop and other[-1] in loop for other in loops.values()
        )
        for place in loop
    }
    slow = {at for at, parts in enumerate(operations) if "f64" in parts and parts[0] not in _MOVES}
    return Counts(len(operations), len(slow), len(slow & innermost))
