"""The local linear regression on a GPU, with a block of threads for each query."""

from functools import cache
from typing import Any

import numpy as np
from numba import config

from ecoleeway.compute.roads.jit.crossings import lowest_bit
from ecoleeway.compute.roads.jit.regression import Sample, part_of, solve, weight_at
from ecoleeway.compute.runtime import gpu
from ecoleeway.compute.runtime.compiling import shared

cuda: Any = gpu.cuda

# A road kernel is one module, so optimising at link time would only compile it twice more.
OPTIONS = {} if config.ENABLE_CUDASIM else {"lto": False}  # type: ignore[attr-defined]
QUERY_THREADS = 128
_BINS = 256
_TURNS_AT_ONCE = 63  # A bit for each, in a signed integer.
# Columns of a query's view of the points.
_LOW, _SCALE, _CENTRE = range(3)


@shared
def _scaled(points: Any, view: Any, axis: int, point: int) -> Any:
    return (points[axis, np.uintp(point)] - view[axis, _LOW]) * view[axis, _SCALE]


@shared
def _distance2(points: Any, view: Any, point: int) -> Any:
    total = np.float32(0)
    for axis in range(view.shape[0]):
        offset = _scaled(points, view, axis, point) - view[axis, _CENTRE]
        total += offset * offset
    return total


@cuda.jit(device=True)
def _kth_distance2(points: Any, view: Any, rank: int) -> Any:
    """Radix selection, a byte at a time: the bits of positive floats sort as they do."""
    thread, threads, count = cuda.threadIdx.x, cuda.blockDim.x, points.shape[1]
    bins = cuda.shared.array(_BINS, np.int32)
    members = cuda.shared.array(_BINS, np.float32)  # Any one of each bin.
    chosen = cuda.shared.array(3, np.int32)
    prefix = 0
    for shift in range(24, -8, -8):
        for index in range(thread, _BINS, threads):
            bins[index] = 0
        cuda.syncthreads()
        for turn in range((count - thread + threads - 1) // threads):
            distance2 = _distance2(points, view, thread + turn * threads)
            leading = np.float32(distance2).view(np.int32) >> shift
            if leading >> 8 == prefix:
                cuda.atomic.add(bins, np.uint8(leading & 255), 1)
                if shift == 8:
                    members[np.uint8(leading & 255)] = distance2
        cuda.syncthreads()
        if thread == 0:
            digit, below, passed = 0, 0, 0
            for index in range(_BINS - 1):
                passed += bins[index]
                if passed < rank:
                    digit, below = index + 1, passed
            chosen[0], chosen[1], chosen[2] = digit, rank - below, bins[digit]
        cuda.syncthreads()
        if shift == 8 and chosen[2] == 1:  # As is usual, which spares the last pass.
            return members[chosen[0]]
        prefix, rank = prefix * _BINS + chosen[0], chosen[1]
    return np.int32(prefix).view(np.float32)


@cache
def regression_kernel(axes: int, outputs: int) -> Any:
    """With these sizes fixed, each thread's sums stay in registers."""
    size, width = axes + 1, axes + 1 + outputs
    entries = size * width

    def kernel(first: int, arguments: tuple[Sample, Any, Any]) -> None:
        sample, queries, stacked = arguments
        query, thread, threads = first + cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x
        points, frame, estimates = part_of(sample, axes, stacked)
        count = points.shape[1]
        view = cuda.local.array((axes, 3), np.float32)
        for axis in range(axes):
            view[axis, _LOW], view[axis, _SCALE] = frame[axis, 0], frame[axis, 1]
            view[axis, _CENTRE] = queries[axis, query]
        bandwidth2 = _kth_distance2(points, view, min(sample.neighbours, count))

        own, terms = cuda.local.array(entries, np.float64), cuda.local.array(width, np.float64)
        for entry in range(entries):
            own[entry] = 0
        terms[0] = 1
        turns = (count - thread + threads - 1) // threads
        for first_turn in range(0, turns, _TURNS_AT_ONCE):
            # A warp pays for float64 whenever one thread needs it, so neighbours are listed first.
            near = 0
            for turn in range(first_turn, min(first_turn + _TURNS_AT_ONCE, turns)):
                if _distance2(points, view, thread + turn * threads) <= bandwidth2:
                    near |= 1 << (turn - first_turn)
            while near:
                point = thread + (first_turn + lowest_bit(near)) * threads
                near &= near - 1
                weight = weight_at(_distance2(points, view, point), bandwidth2)
                for axis in range(axes):
                    place = np.float64(_scaled(points, view, axis, point))
                    terms[1 + axis] = place - view[axis, _CENTRE]
                for output in range(outputs):
                    terms[size + output] = sample.values[output, point]
                for entry in range(entries):
                    if entry % width >= entry // width:
                        own[entry] += weight * terms[entry // width] * terms[entry % width]

        moments = cuda.shared.array((size, width), np.float64)
        parts = cuda.shared.array((QUERY_THREADS, width), np.float64)
        for row in range(size):
            for column in range(width):
                parts[thread, column] = own[row * width + column]
            cuda.syncthreads()
            for column in range(thread, width, threads):
                total = 0.0
                for part in range(threads):
                    total += parts[part, column]
                moments[row, column] = total
            cuda.syncthreads()
        if thread == 0:
            solve(moments, axes, bandwidth2, estimates, query)

    return gpu.cuda_kernel(kernel, **OPTIONS)
