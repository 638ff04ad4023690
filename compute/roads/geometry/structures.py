"""Which stations of a road are earthworks, bridge or tunnel.

A station is a vertex, and stands for the road within half a step of it. Its depth is that of the
road below the ground, so a fill has a negative one.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled, inlined, shared

EARTHWORKS, BRIDGE, TUNNEL = range(3)
WORKS = "earthworks", "bridge", "tunnel"
# In $ for a metre of road that is a metre outside its depths: more than anything that is built.
PENALTY = 1e10

# An abutment may be let this far into the ground.
_DEEPEST_BRIDGE = 1.0

ByWorks = tuple[float, float, float]


class Structure(NamedTuple):
    """A "bridge" or a "tunnel", in metres from the road's start."""

    kind: str
    start: float
    stop: float


class Options(NamedTuple):
    """Each has an entry for each of `WORKS`. One that is not allowed costs infinitely much."""

    per_metre: ByWorks
    both_ends: ByWorks
    shortest: ByWorks
    least_depth: ByWorks
    most_depth: ByWorks


def options_from(settings: Mapping[str, Any]) -> Options:
    bridge = settings["bridge_cost"] if settings["bridges"] else math.inf
    tunnel = settings["tunnel_cost"] if settings["tunnels"] else math.inf
    rows = (
        (0, bridge, tunnel),
        (0, 2 * settings["abutment_cost"], 2 * settings["portal_cost"]),
        (0, settings["shortest_bridge"], settings["shortest_tunnel"]),
        (-(settings["max_fill"] or math.inf), -math.inf, settings["tunnel_cover"]),
        (settings["max_cut"] or math.inf, _DEEPEST_BRIDGE, math.inf),
    )
    return Options(*((float(a), float(b), float(c)) for a, b, c in rows))


def structures_of(works: np.ndarray, step: float) -> tuple[Structure, ...]:
    if not np.count_nonzero(works):
        return ()
    firsts = [0, *((works[1:] != works[:-1]).nonzero()[0] + 1).tolist()]
    edges = [0.0, *((first - 0.5) * step for first in firsts[1:]), (len(works) - 1) * step]
    runs = zip((works.item(first) for first in firsts), edges, edges[1:], strict=False)
    return tuple(Structure(WORKS[kind], *ends) for kind, *ends in runs if kind != EARTHWORKS)


@inlined
def excess_depth(depth: float, kind: int, options: Options, margin: float) -> float:
    """By how much a depth is outside those of this kind of works, drawn in by `margin`."""
    outside = max(options.least_depth[kind] - depth, depth - options.most_depth[kind])
    return max(outside + margin, 0.0)


@shared
def fewest_stations(kind: int, step: float, options: Options) -> int:
    return max(math.ceil(options.shortest[kind] / step - 1e-9), 1)


@compiled
def cheapest_works(costs: np.ndarray, step: float, options: Options) -> tuple[np.ndarray, float]:
    """Each station's works and the cost of all, from a row of `costs` a metre for each kind.

    `best[n]` is the least cost of the first n stations. `running` is that with a structure which is
    long enough already, and may go on. The two end stations count half.
    """
    count = costs.shape[1]
    best, running = np.zeros(count + 1), np.zeros(3)
    kinds, firsts = np.zeros(count, np.int64), np.zeros(count, np.int64)
    began, works = np.zeros(3, np.int64), np.zeros(count, np.int64)
    running[BRIDGE] = running[TUNNEL] = math.inf
    fewest = 0, fewest_stations(BRIDGE, step, options), fewest_stations(TUNNEL, step, options)
    for station in range(count):
        length = step / 2 if station in (0, count - 1) else step
        best[station + 1] = best[station] + length * costs[EARTHWORKS, station]
        firsts[station] = station
        for kind in range(BRIDGE, TUNNEL + 1):
            running[kind] += length * costs[kind, station]
            first = station + 1 - fewest[kind]
            if first >= 0 and costs[kind, station] < math.inf:
                anew = best[first] + options.both_ends[kind] + length * costs[kind, station]
                for earlier in range(first, station):
                    anew += (step if earlier else step / 2) * costs[kind, earlier]
                if anew < running[kind]:
                    running[kind], began[kind] = anew, first
            if running[kind] < best[station + 1]:
                best[station + 1] = running[kind]
                kinds[station], firsts[station] = kind, began[kind]
    last = count - 1
    while last >= 0:
        for station in range(firsts[last], last + 1):
            works[station] = kinds[last]
        last = firsts[last] - 1
    return works, float(best[count])
