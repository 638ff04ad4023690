"""What rivers, existing roads and zones do to the cost of straight segments.

Each segment is held against the features' own edges, so no cell size has a say.
"""

import math
from typing import NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled, shared

RIVER, ROAD, ZONE = range(3)
# Segments are priced in pieces up to this long, each by the bucket that holds its middle.
PIECE = 20.001

# A road at a wider angle than 30° to an existing one crosses it, and does not use it.
_ALONG = math.cos(math.radians(30))


class FeatureIndex(NamedTuple):
    """The features' edges, by square bucket. Places are measured from the first bucket's corner.

    The `costs` are of a bridge, of a metre's upgrade, or by how much the land on an edge's left
    is dearer than that on its right.
    """

    edges: np.ndarray  # Rows of x and y of the start, then of the end.
    kinds: np.ndarray
    costs: np.ndarray
    reaches: np.ndarray
    bridges: np.ndarray  # Those that stand already, as rows of x, y and reach.
    side: float
    firsts: np.ndarray  # Where each bucket's edges start in `listed`.
    listed: np.ndarray
    surcharges: np.ndarray  # On a m² of land, at each bucket's centre: [along x, along y].


class FeatureCosts(NamedTuple):
    """An entry for each segment. `land` is the surcharge for each metre of the road's width."""

    bridges: np.ndarray  # How many are new.
    bridge_cost: np.ndarray
    reused: np.ndarray  # The share that lies on an existing road.
    upgrade_cost: np.ndarray
    land: np.ndarray


@shared
def _crossing(edge: np.ndarray, x: float, y: float, dx: float, dy: float) -> tuple[float, float]:
    """1 if a step crosses to the edge's left, −1 to its right, or 0. And at what share of it."""
    ax, ay, bx, by = edge[0] - x, edge[1] - y, edge[2] - x, edge[3] - y
    if (dx * ay > dy * ax) == (dx * by > dy * bx):
        return 0.0, 0.0
    before = ax * by - ay * bx
    after = before + (bx - ax) * dy - (by - ay) * dx
    if (before > 0) == (after > 0):
        return 0.0, 0.0
    return (1.0 if after > 0 else -1.0), before / (before - after)


@shared
def _share_beside(
    edge: np.ndarray, reach: float, x: float, y: float, dx: float, dy: float
) -> float:
    """How much of a step runs along the edge, within `reach` of it."""
    length = math.hypot(edge[2] - edge[0], edge[3] - edge[1])
    cos, sin = (edge[2] - edge[0]) / length, (edge[3] - edge[1]) / length
    along, aside = (
        (x - edge[0]) * cos + (y - edge[1]) * sin,
        (y - edge[1]) * cos - (x - edge[0]) * sin,
    )
    forward, sideways = dx * cos + dy * sin, dy * cos - dx * sin
    if abs(forward) <= _ALONG * math.hypot(dx, dy):
        return 0.0
    sideways = sideways or 1e-300
    ends = -along / forward, (length - along) / forward
    sides = (-reach - aside) / sideways, (reach - aside) / sideways
    return max(min(1.0, max(ends), max(sides)) - max(0.0, min(ends), min(sides)), 0.0)


@shared
def _is_bridged(bridges: np.ndarray, x: float, y: float) -> bool:
    for bridge in range(len(bridges)):
        if math.hypot(x - bridges[bridge, 0], y - bridges[bridge, 1]) <= bridges[bridge, 2]:
            return True
    return False


@shared
def _price_piece(
    index: FeatureIndex, x: float, y: float, dx: float, dy: float
) -> tuple[float, float, float, float, float]:
    """The entries of `FeatureCosts` for one step."""
    columns, rows = index.surcharges.shape
    column = min(max(int((x + dx / 2) / index.side), 0), columns - 1)
    row = min(max(int((y + dy / 2) / index.side), 0), rows - 1)
    centre_x, centre_y = (column + 0.5) * index.side, (row + 0.5) * index.side
    bucket, surcharge = column * rows + row, index.surcharges[column, row]
    bridges = bridge_cost = reused = upgrade = 0.0
    for place in range(index.firsts[bucket], index.firsts[bucket + 1]):
        at = index.listed[place]
        edge, cost = index.edges[at], index.costs[at]
        if index.kinds[at] == ROAD:
            share = _share_beside(edge, index.reaches[at], x, y, dx, dy)
            reused, upgrade = reused + share, upgrade + share * cost
            continue
        way, share = _crossing(edge, x, y, dx, dy)
        if index.kinds[at] == ZONE:
            on_the_way_here = _crossing(edge, centre_x, centre_y, x - centre_x, y - centre_y)[0]
            surcharge += cost * (on_the_way_here + way * (1 - share))
        elif way and not _is_bridged(index.bridges, x + share * dx, y + share * dy):
            bridges, bridge_cost = bridges + 1, bridge_cost + cost
    # Two existing roads side by side are not both used.
    upgrade, reused, length = upgrade / max(reused, 1), min(reused, 1), math.hypot(dx, dy)
    return bridges, bridge_cost, reused, upgrade * length, surcharge * (1 - reused) * length


@compiled
def price_segments(index: FeatureIndex, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The rows of `FeatureCosts`."""
    result = np.zeros((5, len(starts)))
    for segment in range(len(starts)):
        x, y = starts[segment, 0], starts[segment, 1]
        dx, dy = ends[segment, 0] - x, ends[segment, 1] - y
        pieces = int(math.hypot(dx, dy) / PIECE) + 1
        dx, dy = dx / pieces, dy / pieces
        for piece in range(pieces):
            entries = _price_piece(index, x + piece * dx, y + piece * dy, dx, dy)
            for entry in range(5):
                result[entry, segment] += entries[entry]
        result[2, segment] /= pieces
    return result
