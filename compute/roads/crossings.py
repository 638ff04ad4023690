"""How often each move's straight line crosses the road (Davey et al., Algorithm 1).

Ties are broken as if the road lay a vanishing distance to the east, and far less again to the
north. So passing through a shared vertex counts once, a touch counts 0 or 2, and a move counts the
same in both directions.

Boxes around runs of segments spare most of the tests. Both kinds of test are free of branches, so
that they run as SIMD.
"""

from typing import Any

import numpy as np

from ecoleeway.compute.roads.compiling import compiled, compiled_loop, shared

Line = tuple[float, float, float, float]

# The rows of a road's index: a column for each vertex in the first two, and each box in the rest.
_X, _Y, _WEST, _SOUTH, _EAST, _NORTH = range(6)
_RUN, _BOXES_AT_ONCE = 16, 32


@shared
def _is_left(dx: float, dy: float, x: float, y: float, nudge: float) -> bool:
    """Whether (x, y), nudged east (1) or west (−1), lies left of the direction (dx, dy)."""
    # Comparing the products, not their difference, keeps a GPU's fused multiply-add out of it.
    ahead, behind = dx * y, dy * x
    on_a_tie = (dy * nudge < 0) | ((dy == 0) & (dx * nudge > 0))
    return (ahead > behind) | ((ahead == behind) & on_a_tie)


@shared
def crosses(move: Line, segment: Line) -> bool:
    ax, ay, bx, by = move
    cx, cy, dx, dy = segment
    c_side = _is_left(bx - ax, by - ay, cx - ax, cy - ay, 1.0)
    d_side = _is_left(bx - ax, by - ay, dx - ax, dy - ay, 1.0)
    a_side = _is_left(dx - cx, dy - cy, ax - cx, ay - cy, -1.0)
    b_side = _is_left(dx - cx, dy - cy, bx - cx, by - cy, -1.0)
    return (c_side ^ d_side) & (a_side ^ b_side)


@shared
def _from_west(moves: Any, index: Any) -> Line:
    """A move's ends in a fixed order, so that both directions round alike."""
    at = np.uintp(index)
    ax, ay, bx, by = moves[at, 0], moves[at, 1], moves[at, 2], moves[at, 3]
    keep = (ax < bx) | ((ax == bx) & (ay <= by))
    return min(ax, bx), ay if keep else by, max(ax, bx), by if keep else ay


@shared
def _segment(road: Any, index: int) -> Line:
    start, stop = np.uintp(index), np.uintp(index + 1)
    return road[_X, start], road[_Y, start], road[_X, stop], road[_Y, stop]


@shared
def _boxes_met(move: Line, road: Any, first: int) -> int:
    """A bit for each box from `first` on that the move may enter."""
    ax, ay, bx, by = move
    dx, dy, low, high = bx - ax, by - ay, min(ay, by), max(ay, by)
    met = 0
    for bit in range(_BOXES_AT_ONCE):
        box = np.uintp(first + bit)
        west, south, east, north = (
            road[_WEST, box],
            road[_SOUTH, box],
            road[_EAST, box],
            road[_NORTH, box],
        )
        at_west, at_east = dy * (west - ax), dy * (east - ax)
        at_south, at_north = dx * (south - ay), dx * (north - ay)
        near = (west <= bx) & (east >= ax) & (south <= high) & (north >= low)
        near &= (at_south <= at_west) | (at_south <= at_east)
        near &= (at_north >= at_west) | (at_north >= at_east)
        met |= (1 << bit) if near else 0
    return met


@shared
def _lowest_bit(bits: int) -> Any:
    return (np.float32(bits & -bits).view(np.int32) >> 23) - 127


@shared
def count_for_move(moves: Any, index: int, road: Any) -> int:
    move, count = _from_west(moves, index), 0
    for first in range(0, road.shape[1] // _RUN, _BOXES_AT_ONCE):
        met = _boxes_met(move, road, first)
        while met:
            start = (first + _lowest_bit(met)) * _RUN
            met &= met - 1
            for offset in range(_RUN):
                count += crosses(move, _segment(road, start + offset))
    return count


@compiled_loop
def count_moves(first: int, last: int, moves: Any, road: Any, counts: Any) -> None:
    for index in range(first, last):
        counts[index] = count_for_move(moves, index, road)


@compiled
def locate(
    moves: np.ndarray, road: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The move and the segment of every crossing."""
    crossing_moves, segments = np.zeros((2, counts.sum()), np.int64)
    found = 0
    for index in np.flatnonzero(counts):
        move = _from_west(moves, index)
        for first in range(0, road.shape[1] // _RUN, _BOXES_AT_ONCE):
            met = _boxes_met(move, road, first)
            while met:
                start = (first + _lowest_bit(met)) * _RUN
                met &= met - 1
                for segment in range(start, start + _RUN):
                    if crosses(move, _segment(road, segment)) and found < len(segments):
                        crossing_moves[found], segments[found] = index, segment
                        found += 1
    return crossing_moves, segments


@compiled
def index_road(vertices: np.ndarray) -> np.ndarray:
    """A road's vertices and boxes, padded with empty segments and boxes that meet nothing."""
    segments, stride = len(vertices) - 1, _RUN * _BOXES_AT_ONCE
    road = np.full((6, -(-segments // stride) * stride + 1), np.nan)
    for axis in range(2):
        for vertex in range(road.shape[1]):
            road[axis, vertex] = vertices[min(vertex, segments), axis]
        for box in range(-(-segments // _RUN)):
            low = high = road[axis, box * _RUN]
            for along in road[axis, box * _RUN : (box + 1) * _RUN + 1]:
                low, high = min(low, along), max(high, along)
            road[_WEST + axis, box], road[_EAST + axis, box] = low, high
    return road
