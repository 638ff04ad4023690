"""How often each move's straight line crosses the road (Davey et al., Algorithm 1).

Ties are broken as if the road lay a vanishing distance to the east, and far less again to the
north. So passing through a shared vertex counts once, a touch counts 0 or 2, and a move counts the
same in both directions.

Boxes around runs of segments spare most of the tests, and tables say which boxes lie near a move.
The test of a run is free of branches, so that it compiles to SIMD.
"""

from typing import Any

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled_loop, inlined, shared

Line = tuple[float, float, float, float]

# The rows of a road's index. Two have a column for each vertex, and four for each box. Each axis
# is cut into cells as `_FRAME` says, and has two rows with a column for each cell: a bit for each
# box that begins in or before that cell, and for each that ends in or after it.
_X, _Y, _WEST, _SOUTH, _EAST, _NORTH, _FRAME = range(7)
_BEGUN, _UNENDED, _ROWS = 7, 9, 11
_RUN, _BOXES_AT_ONCE, _CELLS = 16, 32, 256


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
    # Loading them again is quicker than a branch that goes each way half the time.
    west = np.uintp(2 * ((ax > bx) | ((ax == bx) & (ay > by))))
    east, y = west ^ np.uintp(2), np.uintp(1)
    return moves[at, west], moves[at, west + y], moves[at, east], moves[at, east + y]


@shared
def _segment(road: Any, index: int) -> Line:
    start, stop = np.uintp(index), np.uintp(index + 1)
    return road[_X, start], road[_Y, start], road[_X, stop], road[_Y, stop]


@shared
def _cell(road: Any, axis: int, value: float) -> Any:
    """It never falls as `value` rises, so a box that is near a move is near it in cells too."""
    place = (value - road[_FRAME, axis]) * road[_FRAME, 2 + axis]
    return np.int64(min(max(place, 0.0), _CELLS - 1.0))


@shared
def _boxes_near(road: Any, first: int, axis: int, low: float, high: float) -> Any:
    begun = road[_BEGUN + axis, np.uintp(first * _RUN + _cell(road, axis, high))]
    unended = road[_UNENDED + axis, np.uintp(first * _RUN + _cell(road, axis, low))]
    return np.int64(begun) & np.int64(unended)


@shared
def lowest_bit(bits: int) -> Any:
    return (np.float32(bits & -bits).view(np.int32) >> 23) - 127


@inlined
def _boxes_met(move: Line, road: Any, first: int) -> Any:
    """A bit for each box from `first` on that the move may enter."""
    ax, ay, bx, by = move
    dx, dy, met = bx - ax, by - ay, np.int64(0)
    near = _boxes_near(road, first, 0, ax, bx)
    near &= _boxes_near(road, first, 1, min(ay, by), max(ay, by))
    while near:
        box = np.uintp(first + lowest_bit(near))
        at_west, at_east = dy * (road[_WEST, box] - ax), dy * (road[_EAST, box] - ax)
        at_south, at_north = dx * (road[_SOUTH, box] - ay), dx * (road[_NORTH, box] - ay)
        on_line = (at_south <= max(at_west, at_east)) & (at_north >= min(at_west, at_east))
        met |= near & -near if on_line else 0
        near &= near - 1
    return met


@shared
def _count_in_runs(move: Line, road: Any, first: int, met: int) -> int:
    count = 0
    while met:
        start = (first + lowest_bit(met)) * _RUN
        met &= met - 1
        for offset in range(_RUN):
            count += crosses(move, _segment(road, start + offset))
    return count


@inlined
def count_for_move(moves: Any, index: int, road: Any) -> int:
    move, count = _from_west(moves, index), 0
    for first in range(0, road.shape[1] // _RUN, _BOXES_AT_ONCE):
        met = _boxes_met(move, road, first)
        if met != 0:
            count += _count_in_runs(move, road, first, met)
    return count


@compiled_loop
def count_moves(first: int, last: int, moves: Any, road: Any, waiting: Any, counts: Any) -> None:
    """Most moves are near no box. A first pass without branches lists the others."""
    listed = 0
    for index in range(first, last):
        at = np.uintp(index)
        ax, ay, bx, by = moves[at, 0], moves[at, 1], moves[at, 2], moves[at, 3]
        near = _boxes_near(road, 0, 0, min(ax, bx), max(ax, bx))
        near &= _boxes_near(road, 0, 1, min(ay, by), max(ay, by))
        counts[at], waiting[np.uintp(first + listed)] = 0, index
        listed += (near != 0) | (road.shape[1] > _RUN * _BOXES_AT_ONCE + 1)
    for place in range(first, first + listed):
        counts[waiting[place]] = count_for_move(moves, waiting[place], road)


def locate(
    moves: np.ndarray, road: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The move and the segment of every crossing."""
    crossing_moves, segments = np.zeros((2, counts.sum()), np.int64)
    _list_crossings(moves, road, np.flatnonzero(counts), crossing_moves, segments)
    return crossing_moves, segments


@compiled_loop
def _list_crossings(moves: Any, road: Any, chosen: Any, crossing_moves: Any, segments: Any) -> None:
    found = 0
    for index in chosen:
        move = _from_west(moves, index)
        for first in range(0, road.shape[1] // _RUN, _BOXES_AT_ONCE):
            met = _boxes_met(move, road, first)
            while met:
                start = (first + lowest_bit(met)) * _RUN
                met &= met - 1
                for segment in range(start, start + _RUN):
                    if crosses(move, _segment(road, segment)) and found < len(segments):
                        crossing_moves[found], segments[found] = index, segment
                        found += 1


def index_road(vertices: np.ndarray) -> np.ndarray:
    """A road's vertices, boxes and tables, padded with empty segments."""
    stride = _RUN * _BOXES_AT_ONCE
    road = np.zeros((_ROWS, -(-(len(vertices) - 1) // stride) * stride + 1))
    _fill_index(np.ascontiguousarray(vertices, float), road)
    return road


@compiled_loop
def _fill_index(vertices: np.ndarray, road: np.ndarray) -> None:
    segments, stride = len(vertices) - 1, _RUN * _BOXES_AT_ONCE
    for axis in range(2):
        low = high = vertices[0, axis]
        for vertex in range(road.shape[1]):
            road[axis, vertex] = along = vertices[min(vertex, segments), axis]
            low, high = min(low, along), max(high, along)
        road[_FRAME, axis], road[_FRAME, 2 + axis] = low, _CELLS / max(high - low, 1.0)
        for box in range(-(-segments // _RUN)):
            low = high = road[axis, box * _RUN]
            for vertex in range(box * _RUN, (box + 1) * _RUN + 1):
                low, high = min(low, road[axis, vertex]), max(high, road[axis, vertex])
            road[_WEST + axis, box], road[_EAST + axis, box] = low, high
            first, bit = box // _BOXES_AT_ONCE * stride, 1 << box % _BOXES_AT_ONCE
            for cell in range(_cell(road, axis, low), _CELLS):
                road[_BEGUN + axis, first + cell] += bit
            for cell in range(_cell(road, axis, high) + 1):
                road[_UNENDED + axis, first + cell] += bit
