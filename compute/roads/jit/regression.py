"""Local linear regression on the k nearest points (Davey et al., Algorithm 2).

Points are weighted by exp(−d²/2h²), where the bandwidth h is the distance to the k-th nearest.
Every point as near as that one counts, so the result does not depend on the points' order. A
direction in which the neighbours do not vary gets no slope.

Points, values and queries have a column each, and a row for each axis or output. A frame gives
each axis's low edge and 1/span, which bring the points to the queries' scale.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled_loop, shared, shared_sum
from ecoleeway.compute.runtime.threads import THREADS, run_on_cores

_LEAF, _STEPS = 32, 1024
_GRAIN = 8  # Queries. The first of a run must search all the points.
# About 0.2 s for a core, in multiplications on single neighbours.
_WORK_BETWEEN_REPORTS = 1e8
# A spread below this share of the bandwidth, squared, is rounding noise.
_FLAT = 1e-9
_WEIGHT_SERIES = tuple(np.float32((-0.5) ** n / math.factorial(n)) for n in range(8, -1, -1))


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
    """Within the bandwidth, the series is exact in float32. Unlike a call, it compiles to SIMD."""
    share = distance2 / bandwidth2 if bandwidth2 > 0 else np.float32(0)
    weight = np.float32(0)
    for coefficient in _WEIGHT_SERIES:
        weight = coefficient + weight * share
    return weight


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


def fit_on_cpu(
    sample: Sample,
    queries: np.ndarray,
    estimates: np.ndarray,
    count: int,
    report: Callable[[float], None] | None = None,
) -> None:
    """Fill the first `count` columns of `estimates`."""
    points, frame, estimates = part_of(sample, len(queries), estimates)
    leaves = _tiled(np.ascontiguousarray((points - frame[:, :1]) * frame[:, 1:]), sample.values)
    neighbours = min(sample.neighbours, points.shape[1])

    def fit(first: int, last: int) -> None:
        _fit_queries(first, last, leaves, neighbours, queries, estimates, _scratch_for(leaves))

    # Only the points in leaves near a query cost it any work.
    terms = len(points) + len(sample.values)
    work = neighbours * len(points) * terms + leaves.lows.size
    stride = THREADS * math.ceil(_WORK_BETWEEN_REPORTS / work)
    for first in range(0, count, stride):
        last = min(first + stride, count)
        run_on_cores(fit, first, last, grain=min(_GRAIN, stride // THREADS))
        if report:
            report(last / count)


class _Leaves(NamedTuple):
    """Points in runs of `_LEAF` that lie close together, with each run's bounding box."""

    points: np.ndarray
    values: np.ndarray
    lows: np.ndarray
    highs: np.ndarray


class _Scratch(NamedTuple):
    """One thread's room to work in. Loops that allocate nothing compile in half the time."""

    gaps: np.ndarray  # From the query to each leaf, squared.
    run: np.ndarray  # To each point of one leaf, squared.
    found: np.ndarray
    near: np.ndarray  # To each point found, squared.
    near_bits: np.ndarray  # The same memory, as integers.
    weights: np.ndarray
    terms: np.ndarray
    moments: np.ndarray


def _scratch_for(leaves: _Leaves) -> _Scratch:
    axes, count = leaves.points.shape
    terms, near = 1 + axes + len(leaves.values), np.empty(count + 1, np.float32)
    return _Scratch(
        gaps=np.empty(leaves.lows.shape[1], np.float32),
        run=np.empty(_LEAF, np.float32),
        found=np.empty(count + 1, np.uint32),
        near=near,
        near_bits=near.view(np.int32),
        weights=np.empty(count),
        terms=np.empty((terms, count)),
        moments=np.empty((1 + axes, terms)),
    )


def _tiled(points: np.ndarray, values: np.ndarray) -> _Leaves:
    """Cut the points into slabs along each axis in turn (sort-tile-recursive)."""
    axes, count = points.shape
    slabs = math.ceil((count / _LEAF) ** (1 / axes))
    order, spare, places = np.arange(count), np.empty(count, np.intp), np.empty(_STEPS, np.intp)
    for axis in range(axes):
        _sort_slabs(points[axis], order, _LEAF * slabs ** (axes - axis), places, spare)
        order, spare = spare, order
    lows, highs = np.empty((2, axes, -(-count // _LEAF)), points.dtype)
    leaves = _Leaves(points.take(order, axis=1), values.take(order, axis=1), lows, highs)
    _fill_boxes(leaves.points, lows, highs)
    return leaves


@shared
def _step_of(along: float) -> Any:
    return np.uintp(min(along * _STEPS, _STEPS - 1.0) if along > 0 else 0.0)


@compiled_loop
def _sort_slabs(along: Any, order: Any, size: int, places: Any, ordered: Any) -> None:
    """A counting sort by steps `along` an axis, within each `size` points of the `order` so far."""
    for first in range(0, len(order), size):
        stop = min(first + size, len(order))
        for step in range(_STEPS):
            places[step] = 0
        for place in range(first, stop):
            places[_step_of(along[order[np.uintp(place)]])] += 1
        before = first
        for step in range(_STEPS):
            places[step], before = before, before + places[step]
        for place in range(first, stop):
            point = order[np.uintp(place)]
            own = _step_of(along[point])
            ordered[np.uintp(places[own])] = point
            places[own] += 1


@compiled_loop
def _fill_boxes(points: Any, lows: Any, highs: Any) -> None:
    for axis in range(len(points)):
        for leaf in range(lows.shape[1]):
            low = high = points[axis, leaf * _LEAF]
            for place in range(leaf * _LEAF, min((leaf + 1) * _LEAF, points.shape[1])):
                along = points[axis, np.uintp(place)]
                low, high = (along if along < low else low), (along if along > high else high)
            lows[axis, leaf], highs[axis, leaf] = low, high


@shared
def _gather(leaves: _Leaves, queries: Any, query: int, limit2: Any, scratch: _Scratch) -> int:
    """List the points within √limit2 of the query in `found`, and their d² in `near`."""
    axes, count = leaves.points.shape
    gaps, run, found, near = scratch.gaps, scratch.run, scratch.found, scratch.near
    for leaf in range(len(gaps)):
        gaps[leaf] = 0
    for axis in range(axes):
        centre = queries[axis, query]
        for leaf in range(len(gaps)):
            outside = max(leaves.lows[axis, leaf] - centre, centre - leaves.highs[axis, leaf])
            gap = max(outside, np.float32(0))
            gaps[leaf] += gap * gap
    total = 0
    for leaf in range(len(gaps)):
        if gaps[leaf] > limit2:
            continue
        first = leaf * _LEAF
        size = min(_LEAF, count - first)
        for member in range(_LEAF):
            run[member] = 0
        for axis in range(axes):
            centre = queries[axis, query]
            for member in range(size):
                offset = leaves.points[axis, np.uintp(first + member)] - centre
                run[member] += offset * offset
        for member in range(size):
            found[np.uintp(total)] = first + member
            near[np.uintp(total)] = run[member]
            total += run[member] <= limit2
    return total


@shared
def _kth_smallest(bits: Any, count: int, rank: int) -> Any:
    """Bisect on the floats' bits, which sort as they do. Counting is branch-free SIMD."""
    low, high = np.int32(0), np.int32(0x7F800000)
    while low < high:
        middle, within = np.int32(low + (high - low) // 2), np.int32(0)
        for index in range(count):
            within = np.int32(within + (bits[index] <= middle))
        if within < rank:
            low = middle + 1
        else:
            high = middle
            if within == rank:
                break
    largest = np.int32(0)
    for index in range(count):
        largest = max(largest, bits[index] if bits[index] <= np.int32(high) else np.int32(0))
    return np.int32(largest).view(np.float32)


@shared_sum
def _add_moments(terms: Any, weights: Any, count: int, moments: Any) -> None:
    for row in range(moments.shape[0]):
        for column in range(row, moments.shape[1]):
            total = 0.0
            for index in range(count):
                total += weights[index] * terms[row, index] * terms[np.uintp(column), index]
            moments[row, column] = total


@compiled_loop
def _fit_queries(
    first: int,
    last: int,
    leaves: _Leaves,
    neighbours: int,
    queries: Any,
    estimates: Any,
    scratch: _Scratch,
) -> None:
    axes, outputs = len(leaves.points), len(leaves.values)
    found, near, terms, weights = scratch.found, scratch.near, scratch.terms, scratch.weights
    bandwidth2, change = np.float32(np.inf), 0.0
    for query in range(first, last):
        # The last query's neighbours lie within its bandwidth plus the step from it to this one.
        step2 = 0.0
        for axis in range(axes):
            moved = queries[axis, query] - queries[axis, max(query - 1, first)]
            step2 += moved * moved
        # Most often they lie within much less, if the bandwidth goes on changing as it just did.
        bandwidth, step = math.sqrt(bandwidth2), math.sqrt(step2)
        surely = bandwidth + step
        limit = min(surely, 1.05 * bandwidth + max(change, -bandwidth / 4) + step / 6)
        candidates = 0
        for _ in range(3):
            limit2 = np.float32(1.0001 * limit * limit)
            candidates = _gather(leaves, queries, query, limit2, scratch)
            if candidates >= neighbours:
                break
            limit = surely if limit < surely else math.inf
        bandwidth2 = _kth_smallest(scratch.near_bits, candidates, neighbours)
        change = math.sqrt(bandwidth2) - bandwidth if query > first else 0.0
        kept = 0
        for index in range(candidates):
            found[np.uintp(kept)], near[np.uintp(kept)] = found[index], near[index]
            kept += near[index] <= bandwidth2
        for index in range(kept):
            weights[index] = weight_at(near[index], bandwidth2)
            terms[0, index] = 1
        for axis in range(axes):
            centre = np.float64(queries[axis, query])
            for index in range(kept):
                terms[1 + axis, index] = leaves.points[axis, found[index]] - centre
        for output in range(outputs):
            for index in range(kept):
                terms[1 + axes + output, index] = leaves.values[output, found[index]]
        _add_moments(terms, weights, kept, scratch.moments)
        solve(scratch.moments, axes, bandwidth2, estimates, query)
