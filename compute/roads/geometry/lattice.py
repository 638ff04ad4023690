"""A first profile, from all that a coarse lattice of heights holds.

With bridges and tunnels the cost is no longer convex: a road may go over a ridge or under it, and
no small shift leads from the one to the other. This dynamic programme's state is a knot's height
and its works, so it sees both. It leaves out the least length of a structure.
"""

import math
from typing import Any

import numpy as np

from ecoleeway.compute.roads.geometry.stations import (
    Rates,
    Stations,
    earthworks_at,
    structure_price,
)
from ecoleeway.compute.roads.geometry.structures import (
    BRIDGE,
    EARTHWORKS,
    PENALTY,
    TUNNEL,
    excess_depth,
)
from ecoleeway.compute.runtime.compiling import compiled, shared

# The steepest grade climbs this many levels from knot to knot, unless that makes too many levels.
LEVELS_A_GRADE = 3
_LEVELS_A_KNOT = 16 * LEVELS_A_GRADE
_SPARE_LEVELS = 2


@compiled
def lattice_profile(
    knots: np.ndarray, climb: float, fineness: float, stations: Stations, rates: Rates
) -> tuple[np.ndarray, float]:
    """Heights at the vertices `knots` that rise at most `climb` a segment, and the levels' gap.

    The ends are on the ground, and must be within reach of each other.
    """
    ground, count, end = stations.ground, len(knots), knots[-1]
    under, over = _envelopes(ground, climb)
    gap = climb * end / (count - 1) / LEVELS_A_GRADE
    for knot in range(count):
        gap = max(gap, (over[knots[knot]] - under[knots[knot]]) / _LEVELS_A_KNOT)
    gap /= fineness

    # `reach` is rounded as a running total, so that a long climb loses nothing.
    reach, lows, sizes = np.zeros(count, np.int64), knots.copy(), knots.copy()
    goal, whole, widest = round((ground[end] - ground[0]) / gap), round(climb * end / gap), 1
    for knot in range(count):
        reach[knot] = round(climb * knots[knot] / gap)
        lowest = max(-reach[knot], goal - (whole - reach[knot]))
        highest = min(reach[knot], goal + (whole - reach[knot]))
        low = math.floor((under[knots[knot]] - ground[0]) / gap) - _SPARE_LEVELS
        high = math.ceil((over[knots[knot]] - ground[0]) / gap) + _SPARE_LEVELS
        lows[knot] = min(max(low, lowest), highest)
        sizes[knot] = min(max(high, lowest), highest) - lows[knot] + 1
        widest = max(widest, sizes[knot])

    best = np.full((count, widest, 3), math.inf)
    came_from = np.zeros((count, widest, 3), np.int64)
    best[0, 0, EARTHWORKS] = 0.0
    for knot in range(1, count):
        _cross_leg(best, came_from, knot, knots, reach, lows, sizes, gap, stations, rates)

    heights, state = np.zeros(count), EARTHWORKS + 0 * count
    heights[count - 1] = ground[end]
    for knot in range(count - 2, -1, -1):
        state = came_from[knot + 1, state // 3, state % 3]
        height = ground[0] + gap * (lows[knot] + state // 3)
        from_start, to_next = climb * knots[knot], climb * (knots[knot + 1] - knots[knot])
        height = min(max(height, ground[0] - from_start), ground[0] + from_start)
        heights[knot] = min(max(height, heights[knot + 1] - to_next), heights[knot + 1] + to_next)
    return heights, gap


@shared
def _envelopes(ground: np.ndarray, climb: float) -> tuple[np.ndarray, np.ndarray]:
    """The highest profile that is all cut, and the lowest that is all fill."""
    under, over, last = ground.copy(), ground.copy(), len(ground) - 1
    for visit in range(2 * last):
        source = visit if visit < last else 2 * last - visit
        target = source + (1 if visit < last else -1)
        under[target] = min(under[target], under[source] + climb)
        over[target] = max(over[target], over[source] - climb)
    return under, over


@shared
def _level_costs(
    first: int, stop: int, bottom: int, size: int, gap: float, stations: Stations, rates: Rates
) -> np.ndarray:
    """[station after `first`, level above `bottom`, works]: the cost of a segment."""
    costs, haulage = np.zeros((stop - first, size, 3)), rates.haulage
    price = haulage.borrow / 2 if haulage.usable else haulage.borrow
    for at in range(first + 1, stop + 1):
        tilt, land = stations.tilt[at], stations.land[at]
        for level in range(size):
            depth = stations.ground[at] - stations.ground[0] - gap * (bottom + level)
            for kind in range(3):
                cost = PENALTY * excess_depth(depth, kind, rates.options, 0.0)
                if kind != EARTHWORKS:
                    cost += structure_price(kind, land, rates)
                elif cost == 0:
                    cost, lacking = earthworks_at(depth, tilt, land, rates)
                    cost += price * lacking + stations.rivers[at]
                costs[at - first - 1, level, kind] = cost * stations.step
    return costs


@shared
def _cross_leg(
    best: Any,
    came_from: Any,
    knot: int,
    knots: Any,
    reach: Any,
    lows: Any,
    sizes: Any,
    gap: float,
    stations: Stations,
    rates: Rates,
) -> None:
    """Fill in a knot's states from the last one's. A state is 3 × its level's place + its works."""
    first, stop, most = knots[knot - 1], knots[knot], reach[knot] - reach[knot - 1]
    low, high = lows[knot - 1], lows[knot - 1] + sizes[knot - 1]
    bottom, top = min(low, lows[knot]), max(high, lows[knot] + sizes[knot])
    costs = _level_costs(first, stop, bottom, top - bottom, gap, stations, rates)
    _, abutments, portals = rates.options.both_ends
    offsets = np.zeros(stop - first, np.int64)
    for rise in range(-most, most + 1):
        for at in range(stop - first):
            offsets[at] = round(rise * (at + 1) / (stop - first)) - bottom
        for level in range(max(low, lows[knot] - rise), min(high, lows[knot] + sizes[knot] - rise)):
            source, target = level - low, level + rise - lows[knot]
            earth, of_earth = best[knot - 1, source, EARTHWORKS], 3 * source + EARTHWORKS
            bridge, of_bridge = best[knot - 1, source, BRIDGE], 3 * source + BRIDGE
            tunnel, of_tunnel = best[knot - 1, source, TUNNEL], 3 * source + TUNNEL
            for at in range(stop - first):
                if bridge < earth:
                    earth, of_earth = bridge, of_bridge
                if tunnel < earth:
                    earth, of_earth = tunnel, of_tunnel
                if earth + abutments < bridge:
                    bridge, of_bridge = earth + abutments, of_earth
                if earth + portals < tunnel:
                    tunnel, of_tunnel = earth + portals, of_earth
                place = np.uintp(level + offsets[at])
                earth += costs[at, place, EARTHWORKS]
                bridge += costs[at, place, BRIDGE]
                tunnel += costs[at, place, TUNNEL]
            if earth < best[knot, target, EARTHWORKS]:
                best[knot, target, EARTHWORKS], came_from[knot, target, EARTHWORKS] = (
                    earth,
                    of_earth,
                )
            if bridge < best[knot, target, BRIDGE]:
                best[knot, target, BRIDGE], came_from[knot, target, BRIDGE] = bridge, of_bridge
            if tunnel < best[knot, target, TUNNEL]:
                best[knot, target, TUNNEL], came_from[knot, target, TUNNEL] = tunnel, of_tunnel
