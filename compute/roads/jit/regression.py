"""Local linear regression on the k nearest points (Davey et al., Algorithm 2).

Points are weighted by exp(−d²/2h²), where the bandwidth h is the distance to the k-th nearest.
Every point as near as that one counts, so the result does not depend on the points' order. A
direction in which the neighbours do not vary gets no slope.

Points, values and queries have a column each, and a row for each axis or output. A frame gives
each axis's low edge and 1/span, which bring the points to the queries' scale.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled, compiled_sum, shared
from ecoleeway.compute.runtime.threads import run_on_cores

_LEAF, _STEPS = 32, 1024
# A spread below this share of the bandwidth, squared, is rounding noise.
_FLAT = 1e-9


class Sample(NamedTuple):
    """Points, frames and estimates may be stacked, of which one `part` is fitted.

    Slicing them beforehand would take a GPU's host longer than the fit.
    """

    points: np.ndarray
    values: np.ndarray
    frame: np.ndarray
    neighbours: int
    part: int = 0


@shared
def weight_at(distance2: Any, bandwidth2: Any) -> Any:
    return math.exp(np.float32(-0.5) * distance2 / bandwidth2) if bandwidth2 > 0 else np.float32(1)


@shared
def solve(moments: Any, axes: int, bandwidth2: float, estimates: Any, query: int) -> None:
    """Write each output's intercept, from the upper triangle of the weighted moments.

    The terms are 1, the offsets from the query, then the outputs. Eliminating the constant first
    leaves covariances, whose pivots show which directions are flat.
    """
    size, terms = axes + 1, axes + 1 + estimates.shape[0]
    for pivot in range(size):
        if pivot > 0 and moments[pivot, pivot] <= _FLAT * bandwidth2 * moments[0, 0]:
            moments[pivot, pivot] = math.inf
        for row in range(pivot + 1, size):
            factor = moments[pivot, row] / moments[pivot, pivot]
            for column in range(row, terms):
                moments[row, column] -= factor * moments[pivot, column]
    for output in range(size, terms):
        for row in range(axes, -1, -1):
            for later in range(row + 1, size):
                moments[row, output] -= moments[row, later] * moments[later, output]
            moments[row, output] /= moments[row, row]
        estimates[output - size, query] = moments[0, output]


@shared
def part_of(sample: Sample, axes: int, estimates: Any) -> tuple[Any, Any, Any]:
    """The points, frame and estimates of the sample's part."""
    first, outputs = sample.part * axes, sample.values.shape[0]
    own = estimates[sample.part * outputs : (sample.part + 1) * outputs]
    return sample.points[first : first + axes], sample.frame[first : first + axes], own


def fit_on_cpu(sample: Sample, queries: np.ndarray, estimates: np.ndarray, count: int) -> None:
    """Fill the first `count` columns of `estimates`."""
    points, frame, estimates = part_of(sample, len(queries), estimates)
    points = np.ascontiguousarray((points - frame[:, :1]) * frame[:, 1:])
    leaves = _Leaves(*_tile(points, np.ascontiguousarray(sample.values)))
    neighbours = min(sample.neighbours, points.shape[1])
    run_on_cores(_fit_queries, 0, count, leaves, neighbours, queries, estimates, grain=8)


class _Leaves(NamedTuple):
    """Points in runs of `_LEAF` that lie close together, with each run's bounding box."""

    points: np.ndarray
    values: np.ndarray
    lows: np.ndarray
    highs: np.ndarray


@compiled
def _tile(points: Any, values: Any) -> tuple[Any, Any, Any, Any]:
    """Cut the points into slabs along each axis (sort-tile-recursive), by counting sorts."""
    axes, count = points.shape
    slabs = math.ceil((count / _LEAF) ** (1 / axes))
    order, spare = np.arange(count), np.empty(count, np.intp)
    steps, places = np.empty(count, np.uint16), np.empty(_STEPS + 1, np.intp)
    for axis in range(axes):
        for point in range(count):
            along = points[axis, point] * _STEPS
            steps[point] = int(min(along, _STEPS - 1)) if along > 0 else 0
        size = _LEAF * slabs ** (axes - axis)
        for first in range(0, count, size):
            places[:] = 0
            for point in order[first : first + size]:
                places[steps[point] + 1] += 1
            for step in range(_STEPS):
                places[step + 1] += places[step]
            for point in order[first : first + size]:
                spare[first + places[steps[point]]] = point
                places[steps[point]] += 1
        order, spare = spare, order
    tiled, outputs = np.empty_like(points), np.empty_like(values)
    lows = np.full((axes, -(-count // _LEAF)), np.inf, points.dtype)
    highs = -lows
    for place in range(count):
        for axis in range(axes):
            tiled[axis, place] = along = points[axis, order[place]]
            lows[axis, place // _LEAF] = min(lows[axis, place // _LEAF], along)
            highs[axis, place // _LEAF] = max(highs[axis, place // _LEAF], along)
        for output in range(len(values)):
            outputs[output, place] = values[output, order[place]]
    return tiled, outputs, lows, highs


@shared
def _gather(leaves: _Leaves, query: Any, limit2: Any, scratch: Any, found: Any, near: Any) -> int:
    """List the points within √limit2 of the query in `found`, and their d² in `near`."""
    axes, count = leaves.points.shape
    gaps, run = scratch
    gaps[:] = 0
    for axis in range(axes):
        lows, highs, centre = leaves.lows[axis], leaves.highs[axis], query[axis]
        for leaf in range(len(gaps)):
            gap = max(lows[leaf] - centre, centre - highs[leaf], np.float32(0))
            gaps[leaf] += gap * gap
    total = 0
    for leaf in range(len(gaps)):
        if gaps[leaf] > limit2:
            continue
        first = leaf * _LEAF
        size = min(_LEAF, count - first)
        run[:] = 0
        for axis in range(axes):
            along, centre = leaves.points[axis, first:], query[axis]
            for member in range(size):
                run[member] += (along[member] - centre) * (along[member] - centre)
        for member in range(size):
            found[np.uintp(total)], near[np.uintp(total)] = first + member, run[member]
            total += run[member] <= limit2
    return total


@shared
def _kth_smallest(distances2: Any, rank: int) -> Any:
    """Bisect on the floats' bits, which sort as they do. Counting is branch-free SIMD."""
    bits = distances2.view(np.int32)
    low, high = np.int32(0), np.int32(0x7F800000)
    while low < high:
        middle, within = np.int32(low + (high - low) // 2), np.int32(0)
        for index in range(len(bits)):
            within = np.int32(within + (bits[index] <= middle))
        if within < rank:
            low = middle + 1
        else:
            high = middle
            if within == rank:
                break
    largest = np.int32(0)
    for index in range(len(bits)):
        largest = max(largest, bits[index] if bits[index] <= np.int32(high) else np.int32(0))
    return np.int32(largest).view(np.float32)


@compiled_sum
def _add_moments(terms: Any, weights: Any, count: int, moments: Any) -> None:
    for row in range(moments.shape[0]):
        for column in range(row, moments.shape[1]):
            left, right = terms[row], terms[column]
            total = 0.0
            for index in range(count):
                total += weights[index] * left[index] * right[index]
            moments[row, column] = total


@compiled
def _fit_queries(
    first: int, last: int, leaves: _Leaves, neighbours: int, queries: Any, estimates: Any
) -> None:
    axes, count = leaves.points.shape
    outputs = len(leaves.values)
    scratch = np.empty(leaves.lows.shape[1], np.float32), np.empty(_LEAF, np.float32)
    found, near = np.empty(count + 1, np.uint32), np.empty(count + 1, np.float32)
    terms, weights = np.empty((1 + axes + outputs, count)), np.empty(count)
    moments = np.empty((1 + axes, len(terms)))
    terms[0] = 1
    bandwidth2, change = np.float32(np.inf), 0.0
    for query in range(first, last):
        # The last query's neighbours lie within its bandwidth plus the step from it to this one.
        step2 = 0.0
        for axis in range(axes):
            step2 += (queries[axis, query] - queries[axis, max(query - 1, first)]) ** 2
        # Most often they lie within much less, if the bandwidth goes on changing as it just did.
        bandwidth, step = math.sqrt(bandwidth2), math.sqrt(step2)
        surely = bandwidth + step
        limit, candidates = (
            min(surely, 1.05 * bandwidth + max(change, -bandwidth / 4) + step / 6),
            0,
        )
        for _ in range(3):
            limit2 = np.float32(1.0001 * limit**2)
            candidates = _gather(leaves, queries[:, query], limit2, scratch, found, near)
            if candidates >= neighbours:
                break
            limit = surely if limit < surely else math.inf
        bandwidth2 = _kth_smallest(near[:candidates], neighbours)
        change = math.sqrt(bandwidth2) - bandwidth if query > first else 0.0
        kept = 0
        for index in range(candidates):
            found[np.uintp(kept)], near[np.uintp(kept)] = found[index], near[index]
            kept += near[index] <= bandwidth2
        for index in range(kept):
            weights[index] = weight_at(near[index], bandwidth2)
        for axis in range(axes):
            centre = np.float64(queries[axis, query])
            for index in range(kept):
                terms[1 + axis, index] = leaves.points[axis, found[index]] - centre
        for output in range(outputs):
            for index in range(kept):
                terms[1 + axes + output, index] = leaves.values[output, found[index]]
        _add_moments(terms, weights, kept, moments)
        solve(moments, axes, bandwidth2, estimates, query)
