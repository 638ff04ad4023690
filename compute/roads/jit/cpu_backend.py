"""The three kernels on the CPU: threads over batches of paths, moves and queries."""

from functools import cache
from typing import Any

import numpy as np

from ecoleeway.compute.roads.jit import crossings, regression
from ecoleeway.compute.roads.jit.paths import Report, Shape, Step
from ecoleeway.compute.roads.jit.simd import LANES, span
from ecoleeway.compute.runtime.backends import Backend
from ecoleeway.compute.runtime.compiling import compiled_loop, shared
from ecoleeway.compute.runtime.devices import Device
from ecoleeway.compute.runtime.threads import THREADS, run_on_cores

# About 25 ms of work for a core, in multiplications on single paths.
_WORK_BETWEEN_REPORTS = 3e8
_CACHE_LINE = 64


@shared
def _alone() -> None:
    """A team of one waits for nobody."""


@cache
def _path_loop(step: Step) -> Step:
    def loop(first: int, last: int, variants: int, work: Any, arguments: Any) -> None:
        seat = work, span(0), 0, 1, _alone
        for item in range(first, last):
            step(item % variants, span(item // variants * LANES), seat, arguments)

    return compiled_loop(loop, step)


def _aligned_rows(rows: int) -> np.ndarray:
    spare = np.empty(rows * LANES + _CACHE_LINE, np.float32)
    skipped = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[skipped : skipped + rows * LANES]


class CpuBackend(Backend):
    device = Device("cpu")
    times_stages = True
    saved_bytes = 128 << 20

    def run_paths(
        self, step: Step, shape: Shape, arguments: Any, work_per_path: float, report: Report
    ) -> None:
        """Call `step` for each variant of each path."""
        variants, paths, rows = shape
        loop = _path_loop(step)

        def run(first: int, last: int) -> None:
            loop(first, last, variants, _aligned_rows(rows), arguments)

        items = variants * paths // LANES
        stride = THREADS * max(1, int(_WORK_BETWEEN_REPORTS / (LANES * work_per_path)))
        for first in range(0, items, stride):
            run_on_cores(run, first, min(first + stride, items))
            report(min(first + stride, items) / items)

    def regress(
        self,
        sample: regression.Sample,
        queries: Any,
        estimates: Any,
        count: int,
        report: Report | None = None,
    ) -> None:
        regression.fit_on_cpu(sample, queries, estimates, count, report)

    def count_crossings(self, moves: np.ndarray, road: np.ndarray) -> np.ndarray:
        waiting, counts = np.empty((2, len(moves)), np.int32)
        run_on_cores(crossings.count_moves, 0, len(moves), moves, road, waiting, counts, grain=4096)
        return counts
