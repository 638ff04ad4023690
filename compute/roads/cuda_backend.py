"""The three kernels on a GPU: a thread for each path or move, and a block for each query."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ecoleeway.compute import gpu
from ecoleeway.compute.roads.compiling import fingerprinted, shared
from ecoleeway.compute.roads.crossings import RoadTree, count_for_move
from ecoleeway.compute.roads.regression import Sample, scaled, solve, weight_at
from ecoleeway.models.roads.settings import MAX_FLOW_LEVELS, MAX_SPECIES

cuda: Any = gpu.cuda

_WARP = 32
_PATH_THREADS = 64
_MOVE_THREADS = 128
_QUERY_THREADS = 128
_BINS = 256
_MAX_SIZE = MAX_SPECIES + 2
_MAX_TERMS = _MAX_SIZE + MAX_FLOW_LEVELS
_SCRATCH_BYTES = 1 << 30
# About 30 ms of work, in multiplications on single paths.
_WORK_BETWEEN_REPORTS = 3e10


@cache
def path_kernel(step: Callable[..., None]) -> Any:
    def kernel(first: int, last: int, paths: int, work: Any, arguments: Any) -> None:
        thread = cuda.grid(1)
        item = first + thread
        if item < last:
            step(item // paths, item % paths, work[thread // _WARP], thread % _WARP, *arguments)

    return cuda.jit(cache=True)(fingerprinted(kernel, step))


@cuda.jit(cache=True)
@fingerprinted
def crossings_kernel(moves: Any, road: RoadTree, counts: Any) -> None:
    index = cuda.grid(1)
    if index < counts.shape[0]:
        counts[index] = count_for_move(moves, index, road)


@shared
def _distance2(sample: Sample, point: int, centre: Any) -> Any:
    total = np.float32(0)
    for axis in range(sample.points.shape[0]):
        offset = scaled(sample, axis, point) - centre[np.uintp(axis)]
        total += offset * offset
    return total


@cuda.jit(device=True)
def _kth_distance2(sample: Sample, centre: Any) -> Any:
    """Radix selection, a byte at a time: the bits of positive floats sort as they do."""
    thread, count = cuda.threadIdx.x, sample.points.shape[1]
    bins = cuda.shared.array(_BINS, np.int32)
    chosen = cuda.shared.array(2, np.int32)
    prefix, rank = 0, min(sample.neighbours, count)
    for shift in range(24, -8, -8):
        for index in range(thread, _BINS, cuda.blockDim.x):
            bins[index] = 0
        cuda.syncthreads()
        for point in range(thread, count, cuda.blockDim.x):
            leading = np.float32(_distance2(sample, point, centre)).view(np.int32) >> shift
            if leading >> 8 == prefix:
                cuda.atomic.add(bins, leading & 255, 1)
        cuda.syncthreads()
        if thread == 0:
            digit = 0
            while digit < _BINS - 1 and bins[digit] < rank:
                rank -= bins[digit]
                digit += 1
            chosen[0], chosen[1] = digit, rank
        cuda.syncthreads()
        prefix, rank = prefix * _BINS + chosen[0], chosen[1]
    return np.int32(prefix).view(np.float32)


@cuda.jit(device=True)
def _block_sum(value: float) -> float:
    thread = cuda.threadIdx.x
    sums = cuda.shared.array(_QUERY_THREADS, np.float64)
    cuda.syncthreads()
    sums[thread] = value
    half = cuda.blockDim.x // 2
    while half:
        cuda.syncthreads()
        if thread < half:
            sums[thread] += sums[thread + half]
        half //= 2
    return sums[thread]


@cuda.jit(cache=True)
@fingerprinted
def regression_kernel(sample: Sample, queries: Any, estimates: Any) -> None:
    query, thread = cuda.blockIdx.x, cuda.threadIdx.x
    axes, count = sample.points.shape
    size = axes + 1
    width = size + sample.values.shape[0]
    centre = cuda.shared.array(_MAX_SIZE, np.float32)
    for axis in range(thread, axes, cuda.blockDim.x):
        centre[axis] = queries[axis, query]
    bandwidth2 = _kth_distance2(sample, centre)

    moments = cuda.local.array((_MAX_SIZE, _MAX_TERMS), np.float64)
    terms = cuda.local.array(_MAX_TERMS, np.float64)
    for row in range(size):
        for column in range(row, width):
            moments[row, column] = 0
    terms[0] = 1
    point = thread
    while True:
        # Each thread first finds its next neighbour, so that a warp adds many at once.
        while point < count and _distance2(sample, point, centre) > bandwidth2:
            point += cuda.blockDim.x
        if point >= count:
            break
        weight = weight_at(_distance2(sample, point, centre), bandwidth2)
        for axis in range(axes):
            terms[1 + axis] = np.float64(scaled(sample, axis, point)) - centre[axis]
        for column in range(size, width):
            terms[column] = sample.values[column - size, point]
        for row in range(size):
            for column in range(row, width):
                moments[row, column] += weight * terms[row] * terms[column]
        point += cuda.blockDim.x
    for row in range(size):
        for column in range(row, width):
            moments[row, column] = _block_sum(moments[row, column])
    if thread == 0:
        solve(moments, axes, bandwidth2, estimates, query)


class CudaBackend:
    """Has the methods of `CpuBackend`. One object serves one job, and keeps its scratch memory."""

    kind = "cuda"
    saved_bytes = 1 << 30
    times_stages = False  # True stage times need waits that keep launches from overlapping.
    query_threads = _QUERY_THREADS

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
        regression_kernel[count, self.query_threads](sample, queries, estimates)

    def count_crossings(self, moves: np.ndarray, road: RoadTree) -> np.ndarray:
        if not len(moves):
            return np.empty(0, np.int32)
        counts = cuda.device_array(len(moves), np.int32)
        launch = crossings_kernel[-(-len(moves) // _MOVE_THREADS), _MOVE_THREADS]
        launch(self.put(moves), self.put(road), counts)
        return self.fetch(counts)
