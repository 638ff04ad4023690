"""The three kernels on a GPU: a thread for each path or move, and a block for each query."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ecoleeway.compute import gpu
from ecoleeway.compute.roads.compiling import fingerprinted
from ecoleeway.compute.roads.crossings import count_for_move
from ecoleeway.compute.roads.cuda_regression import QUERY_THREADS, regression_kernel
from ecoleeway.compute.roads.regression import Sample

cuda: Any = gpu.cuda

_WARP = 32
_PATH_THREADS = 64
_MOVE_THREADS = 128
_SCRATCH_BYTES = 1 << 30
# About 30 ms of work, in multiplications on single paths.
_WORK_BETWEEN_REPORTS = 3e10


@cache
def path_kernel(step: Callable[..., None]) -> Any:
    def kernel(first: int, last: int, paths: int, work: Any, arguments: Any) -> None:
        thread = cuda.grid(1)
        item = first + thread
        # Once it knows the rows' width, the compiler addresses them by shifts.
        if item < last and work.shape[2] == _WARP:
            step(item // paths, item % paths, work[thread // _WARP], thread % _WARP, *arguments)

    return cuda.jit(cache=True)(fingerprinted(kernel, step))


@cuda.jit(cache=True)
@fingerprinted
def crossings_kernel(moves: Any, road: Any, counts: Any) -> None:
    index = cuda.grid(1)
    if index < counts.shape[0]:
        counts[index] = count_for_move(moves, index, road)


class CudaBackend:
    """Has the methods of `CpuBackend`. One object serves one job, and keeps its scratch memory."""

    kind = "cuda"
    saved_bytes = 1 << 30
    times_stages = False  # True stage times need waits that keep launches from overlapping.
    query_threads = QUERY_THREADS

    def __init__(self) -> None:
        self._work: Any = None
        self._unreported_work = 0.0

    def put(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return cuda.to_device(value)
        return value._make(map(self.put, value)) if hasattr(value, "_make") else value

    def empty(self, rows: int, columns: int) -> Any:
        return cuda.device_array((rows, columns), np.float32)

    def fetch(self, array: Any) -> np.ndarray:
        return array.copy_to_host()

    def end_stage(self) -> None:
        if self.times_stages:
            cuda.synchronize()

    def run_paths(
        self,
        step: Callable[..., None],
        shape: tuple[int, int, int],
        arguments: tuple[Any, ...],
        work_per_path: float,
        report: Callable[[float], None],
    ) -> None:
        variants, paths, rows = shape
        items = variants * paths
        warps = min(items // _WARP, max(1, _SCRATCH_BYTES // (4 * rows * _WARP)))
        if self._work is None or self._work.shape[0] < warps or self._work.shape[1] < rows:
            self._work = cuda.device_array((warps, rows, _WARP), np.float32)
        for first in range(0, items, warps * _WARP):
            last = min(first + warps * _WARP, items)
            launch = path_kernel(step)[-(-(last - first) // _PATH_THREADS), _PATH_THREADS]
            launch(first, last, paths, self._work, arguments)
            # Launches return at once. Waiting now and then keeps progress and cancelling true.
            self._unreported_work += (last - first) * work_per_path
            if self._unreported_work > _WORK_BETWEEN_REPORTS:
                self._unreported_work = 0
                cuda.synchronize()
            report(last / items)

    def regress(self, sample: Sample, queries: Any, estimates: Any, count: int) -> None:
        kernel = regression_kernel(sample.points.shape[0], sample.values.shape[0])
        kernel[count, self.query_threads](sample, queries, estimates)

    def count_crossings(self, moves: np.ndarray, road: np.ndarray) -> np.ndarray:
        if not len(moves):
            return np.empty(0, np.int32)
        counts = cuda.device_array(len(moves), np.int32)
        launch = crossings_kernel[-(-len(moves) // _MOVE_THREADS), _MOVE_THREADS]
        launch(self.put(moves), self.put(road), counts)
        return self.fetch(counts)
