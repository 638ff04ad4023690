"""How often each move's straight line crosses the road (Davey et al., Algorithm 1).

Ties are broken as if the road lay a vanishing distance to the east, and far less again to the
north. So passing through a shared vertex counts once, a touch counts 0 or 2, and a move counts the
same in both directions. A tree of boxes over the segments spares most of the tests.
"""

from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.compiling import compiled, compiled_loop, shared


class RoadTree(NamedTuple):
    """Boxes around ever smaller runs of segments, in depth-first order."""

    vertices: np.ndarray
    boxes: np.ndarray  # West, south, east, north.
    runs: np.ndarray  # The first segment in each box, and how many it holds.


@shared
def _is_left(dx: float, dy: float, x: float, y: float, nudge: int) -> bool:
    """Whether (x, y), nudged east (1) or west (−1), lies left of the direction (dx, dy)."""
    # Comparing the products, not their difference, keeps a GPU's fused multiply-add out of it.
    ahead, behind = dx * y, dy * x
    if ahead != behind:
        return ahead > behind
    return (-dy if dy != 0 else dx) * nudge > 0


@shared
def crosses(move: Any, vertices: Any, segment: int) -> bool:
    """Whether the line (ax, ay, bx, by) crosses the segment that starts at a vertex."""
    ax, ay, bx, by = move
    cx, cy = vertices[np.uintp(segment), 0], vertices[np.uintp(segment), 1]
    dx, dy = vertices[np.uintp(segment + 1), 0], vertices[np.uintp(segment + 1), 1]
    first_side = _is_left(bx - ax, by - ay, cx - ax, cy - ay, 1)
    if first_side == _is_left(bx - ax, by - ay, dx - ax, dy - ay, 1):
        return False
    start_side = _is_left(dx - cx, dy - cy, ax - cx, ay - cy, -1)
    return start_side != _is_left(dx - cx, dy - cy, bx - cx, by - cy, -1)


@shared
def _from_west(moves: Any, index: int) -> tuple[float, float, float, float]:
    """A move's ends in a fixed order, so that both directions round alike."""
    ax, ay, bx, by = moves[index, 0], moves[index, 1], moves[index, 2], moves[index, 3]
    return (ax, ay, bx, by) if ax < bx or (ax == bx and ay <= by) else (bx, by, ax, ay)


@shared
def _next_crossing(move: Any, road: RoadTree, node: int) -> int:
    """The first leaf from `node` on whose segment the move crosses, or else −1."""
    ax, ay, bx, by = move
    dx, dy, low, high = bx - ax, by - ay, min(ay, by), max(ay, by)
    while node < road.boxes.shape[0]:
        at = np.uintp(node)
        west, south = road.boxes[at, 0], road.boxes[at, 1]
        east, north = road.boxes[at, 2], road.boxes[at, 3]
        at_west, at_east = dy * (west - ax), dy * (east - ax)
        apart = (west > bx) | (east < ax) | (south > high) | (north < low)
        apart |= dx * (south - ay) > max(at_west, at_east)
        apart |= dx * (north - ay) < min(at_west, at_east)
        if apart:
            node += 2 * road.runs[at, 1] - 1
        elif road.runs[at, 1] == 1 and crosses(move, road.vertices, road.runs[at, 0]):
            return node
        else:
            node += 1
    return -1


@shared
def count_for_move(moves: Any, index: int, road: RoadTree) -> int:
    move = _from_west(moves, index)
    count, node = 0, _next_crossing(move, road, 0)
    while node >= 0:
        count, node = count + 1, _next_crossing(move, road, node + 1)
    return count


@compiled_loop
def count_moves(first: int, last: int, moves: Any, road: RoadTree, counts: Any) -> None:
    for index in range(first, last):
        counts[index] = count_for_move(moves, index, road)


@compiled
def locate(moves: np.ndarray, road: RoadTree, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The move and the segment of every crossing."""
    crossing_moves, segments = np.empty((2, counts.sum()), np.int64)
    found = 0
    for index in range(len(counts)):
        node = -1
        for _ in range(counts[index]):
            node = _next_crossing(_from_west(moves, index), road, node + 1)
            crossing_moves[found], segments[found] = index, road.runs[node, 0]
            found += 1
    return crossing_moves, segments


@compiled
def index_road(vertices: np.ndarray) -> RoadTree:
    nodes = 2 * (len(vertices) - 1) - 1
    boxes, runs = np.empty((nodes, 4)), np.empty((nodes, 2), np.int32)
    runs[0, 0], runs[0, 1] = 0, len(vertices) - 1
    for node in range(nodes):
        first, size = runs[node, 0], runs[node, 1]
        if size > 1:
            half = size // 2
            runs[node + 1, 0], runs[node + 1, 1] = first, half
            runs[node + 2 * half, 0], runs[node + 2 * half, 1] = first + half, size - half
    for node in range(nodes - 1, -1, -1):
        first, size = runs[node, 0], runs[node, 1]
        left, right = node + 1, node + 2 * (size // 2)
        for axis in range(2):
            if size == 1:
                ends = vertices[first, axis], vertices[first + 1, axis]
                boxes[node, axis], boxes[node, axis + 2] = min(ends), max(ends)
            else:
                boxes[node, axis] = min(boxes[left, axis], boxes[right, axis])
                boxes[node, axis + 2] = max(boxes[left, axis + 2], boxes[right, axis + 2])
    return RoadTree(vertices, boxes, runs)
