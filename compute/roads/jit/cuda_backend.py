"""The three kernels on a GPU: a block for each batch of paths or query, a thread for each move."""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import float32

from ecoleeway.compute.roads.jit.crossings import count_for_move
from ecoleeway.compute.roads.jit.cuda_regression import OPTIONS, QUERY_THREADS, regression_kernel
from ecoleeway.compute.roads.jit.paths import Report, Shape, Step
from ecoleeway.compute.roads.jit.regression import Sample
from ecoleeway.compute.roads.jit.simd import LANES
from ecoleeway.compute.runtime import gpu
from ecoleeway.compute.runtime.backends import Backend
from ecoleeway.compute.runtime.devices import Device

cuda: Any = gpu.cuda

_MOST_WARPS, _ROWS_FOR_EACH_WARP = 8, 32
_MOVE_THREADS = 128
# Every card gives a block this much shared memory. Larger populations go to device memory.
_SHARED_BYTES = 48 << 10
_SCRATCH_BYTES = 1 << 30
# About 30 ms of work, in multiplications on single paths.
_WORK_BETWEEN_REPORTS = 6e10
_REPORTS_IN_A_LAUNCH, _BLOCKS_TO_FILL_A_GPU = 4, 1024
_WORK_FOR_EACH_POINT = 15  # And axis, in a query's passes over them.


@cache
def path_kernel(step: Step) -> Any:
    """A block takes `LANES` paths. Its warps are a team: each has a thread on every path."""

    def kernel(first: int, batches: int, scratch: Any, arguments: Any) -> None:
        item, lane = first + cuda.blockIdx.x, np.int64(cuda.threadIdx.x)
        work = scratch[cuda.blockIdx.x] if scratch.shape[1] > 1 else cuda.shared.array(0, float32)
        seat = work, lane, np.int64(cuda.threadIdx.y), np.int64(cuda.blockDim.y), cuda.syncthreads
        step(item // batches, item % batches * LANES + lane, seat, arguments)

    return gpu.cuda_kernel(kernel, step, **OPTIONS)


def _count_crossings(moves: Any, road: Any, counts: Any) -> None:
    index = cuda.grid(1)
    if index < counts.shape[0]:
        counts[index] = count_for_move(moves, index, road)


crossings_kernel = gpu.cuda_kernel(_count_crossings, **OPTIONS)


def launch_crossings(moves: Any, road: Any, counts: Any) -> None:
    crossings_kernel[-(-len(moves) // _MOVE_THREADS), _MOVE_THREADS](moves, road, counts)


class CudaBackend(Backend):
    """Has the methods of `CpuBackend`. One object serves one job, and keeps its scratch memory."""

    device = Device("cuda")
    saved_bytes = 1 << 30
    times_stages = False  # True stage times need waits that keep launches from overlapping.
    shared_bytes = _SHARED_BYTES
    query_threads = QUERY_THREADS
    work_between_reports = _WORK_BETWEEN_REPORTS

    def __init__(self) -> None:
        self._scratch = self._no_scratch = self.empty((1, 1))
        self._unreported_work = 0.0

    def run_paths(
        self, step: Step, shape: Shape, arguments: Any, work_per_path: float, report: Report
    ) -> None:
        variants, paths, rows = shape
        batches, size = paths // LANES, rows * LANES
        items = blocks = variants * batches
        shared_bytes, scratch = 4 * size, self._no_scratch
        if shared_bytes > self.shared_bytes:
            shared_bytes, blocks = 0, min(items, max(1, _SCRATCH_BYTES // (4 * size)))
            if self._scratch.shape[0] < blocks or self._scratch.shape[1] < size:
                self._scratch = self.empty((blocks, size))
            scratch = self._scratch
        team = LANES, min(_MOST_WARPS, 1 + rows // _ROWS_FOR_EACH_WARP)
        kernel = path_kernel(step)
        typed = gpu.typed_once(kernel, arguments)
        # A short launch would leave the GPU idle as it ends.
        longest = _REPORTS_IN_A_LAUNCH * self.work_between_reports / (LANES * work_per_path)
        blocks = min(blocks, max(math.ceil(longest), _BLOCKS_TO_FILL_A_GPU))
        for first in range(0, items, blocks):
            last = min(first + blocks, items)
            kernel[last - first, team, 0, shared_bytes](first, batches, scratch, typed)
            self._keep_up((last - first) * LANES * work_per_path)
            report(last / items)

    def regress(
        self, sample: Sample, queries: Any, estimates: Any, count: int, report: Report | None = None
    ) -> None:
        kernel = regression_kernel(queries.shape[0], sample.values.shape[0])
        typed = gpu.typed_once(kernel, (sample, queries, estimates))
        work = _WORK_FOR_EACH_POINT * queries.shape[0] * sample.points.shape[1]
        stride = math.ceil(self.work_between_reports / work)
        for first in range(0, count, stride):
            last = min(first + stride, count)
            kernel[last - first, self.query_threads](first, typed)
            self._keep_up((last - first) * work)
            if report:
                report(last / count)

    def _keep_up(self, work: float) -> None:
        """Launches return at once. Waiting now and then keeps progress and cancelling true."""
        self._unreported_work += work
        if self._unreported_work >= self.work_between_reports:
            self._unreported_work = 0
            self.wait()

    def count_crossings(self, moves: np.ndarray, road: np.ndarray) -> np.ndarray:
        if not len(moves):
            return np.empty(0, np.int32)
        counts = self.empty(len(moves), np.int32)
        launch_crossings(self.upload(moves), self.upload(road), counts)
        return self.download(counts)
