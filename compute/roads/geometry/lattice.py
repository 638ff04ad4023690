"""A first profile, from all that a coarse lattice of heights holds.

With bridges and tunnels the cost is no longer convex: a road may go over a ridge or under it, and
no small shift leads from the one to the other. This dynamic programme's state is a knot's height
and its works, so it sees both. A structure may end once it is long enough, by the
cheapest way into it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry.earthworks import feasible_start
from ecoleeway.compute.roads.geometry.mass_haul import first_price
from ecoleeway.compute.roads.geometry.stations import (
    COST,
    LACKING,
    Rates,
    Stations,
    earthworks_along,
    earthworks_at,
    structure_price,
    with_limits,
)
from ecoleeway.compute.roads.geometry.structures import (
    BRIDGE,
    EARTHWORKS,
    TUNNEL,
    fewest_stations,
)
from ecoleeway.compute.runtime.compiling import compiled, shared

# The steepest grade climbs this many levels from knot to knot, unless that makes too many levels.
_LEVELS_A_GRADE = 3
_SPARE_LEVELS = 2
# A trail is the last knot's state that led here, plus this for each station of the structure.
_STATION = 1 << 20


class Lattice(NamedTuple):
    """Its levels are `fineness` times closer than usual. Since no level may suit a place, cut and
    fill may pass their limits by `leeway` times the usual gap."""

    fineness: float
    leeway: float
    levels: int = 48  # At a `fineness` of 1, at most about so many span a knot's heights.


@compiled
def first_profile(
    knots: np.ndarray, climb: float, lattice: Lattice, stations: Stations, rates: Rates
) -> tuple[np.ndarray, float, float]:
    """Heights at the vertices `knots` that rise at most `climb` a segment, by how much they may be
    off, and a typical height of cut or fill.

    The ends are on the ground, and must be within reach of each other. Where earthworks of twice
    the depth would still beat every structure, there is no need for the lattice.
    """
    heights = feasible_start(stations.ground, knots, climb)
    doubled = np.zeros(len(stations.ground))
    for leg in range(len(knots) - 1):
        grade = (heights[leg + 1] - heights[leg]) / (knots[leg + 1] - knots[leg])
        for at in range(knots[leg], knots[leg + 1]):
            doubled[at] = 2 * (stations.ground[at] - heights[leg] - grade * (at - knots[leg]))
    earth = earthworks_along(doubled, 0.0, stations, rates)
    highest, total, in_question = 0.0, 0.0, False
    for at in range(len(doubled)):
        at_edge = (abs(doubled[at]) + abs(stations.tilt[at]) * rates.section.width) / 2
        highest, total = max(highest, at_edge), total + at_edge
        lacking, land = earth[LACKING, at], stations.land[at]
        cost = earth[COST, at] + max(lacking * rates.haulage.borrow, -lacking * rates.haulage.waste)
        cost = with_limits(doubled[at], EARTHWORKS, cost + stations.rivers[at], land, rates, 0.0)
        for kind in (BRIDGE, TUNNEL):
            in_question |= cost > structure_price(kind, land, rates)
    shift = highest
    if in_question:
        heights, shift = _best_on_lattice(knots, climb, lattice, stations, rates)
    return heights, shift, total / knots[-1]


@shared
def _best_on_lattice(
    knots: np.ndarray, climb: float, lattice: Lattice, stations: Stations, rates: Rates
) -> tuple[np.ndarray, float]:
    """The heights, and the gap between levels at a `fineness` of 1."""
    ground, count, end = stations.ground, len(knots), knots[-1]
    under, over = _envelopes(ground, climb)
    gap = climb * end / (count - 1) / _LEVELS_A_GRADE
    for knot in range(count):
        gap = max(gap, (over[knots[knot]] - under[knots[knot]]) / lattice.levels)
    gap /= lattice.fineness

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
    trails = np.zeros((count, widest, 3), np.int64)
    best[0, 0, EARTHWORKS] = 0.0
    spacing = gap, lattice.leeway * gap * lattice.fineness
    for knot in range(1, count):
        _cross_leg(best, trails, knot, knots, reach, lows, sizes, spacing, stations, rates)

    heights, state = np.zeros(count), EARTHWORKS + 0 * count
    heights[count - 1] = ground[end]
    for knot in range(count - 2, -1, -1):
        state = trails[knot + 1, state // 3, state % 3] % _STATION
        height = ground[0] + gap * (lows[knot] + state // 3)
        from_start, to_next = climb * knots[knot], climb * (knots[knot + 1] - knots[knot])
        height = min(max(height, ground[0] - from_start), ground[0] + from_start)
        heights[knot] = min(max(height, heights[knot + 1] - to_next), heights[knot + 1] + to_next)
    return heights, gap * lattice.fineness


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
    first: int, stop: int, bottom: int, size: int, spacing: Any, stations: Stations, rates: Rates
) -> np.ndarray:
    """[station after `first`, works, level above `bottom`]: the cost of a segment."""
    costs, price = np.empty((stop - first, 3, size)), first_price(rates.haulage)
    (gap, leeway), step = spacing, stations.step
    most_cut = rates.options.most_depth[EARTHWORKS]
    most_fill = -rates.options.least_depth[EARTHWORKS]
    for at in range(first + 1, stop + 1):
        tilt, land, river = stations.tilt[at], stations.land[at], stations.rivers[at]
        deepest, own = (
            stations.ground[at] - stations.ground[0] - gap * bottom,
            costs[at - first - 1],
        )
        for level in range(size):
            depth = deepest - gap * level
            own[EARTHWORKS, level] = step * with_limits(
                depth, EARTHWORKS, 0.0, land, rates, -leeway
            )
            own[BRIDGE, level] = step * with_limits(depth, BRIDGE, 0.0, land, rates, 0.0)
            own[TUNNEL, level] = step * with_limits(depth, TUNNEL, 0.0, land, rates, 0.0)
        # Beyond the limits of height, the earthworks' cost is nothing beside the penalty.
        lowest = min(max((deepest - most_cut - leeway) / gap, 0.0), size)
        highest = min(max((deepest + most_fill + leeway) / gap + 2, 0.0), size)
        for level in range(int(lowest), int(highest)):
            cost, lacking = earthworks_at(deepest - gap * level, tilt, land, rates)
            own[EARTHWORKS, np.uintp(level)] += step * (cost + price * lacking + river)
    return costs


@shared
def _cross_leg(
    best: Any,
    trails: Any,
    knot: int,
    knots: Any,
    reach: Any,
    lows: Any,
    sizes: Any,
    spacing: Any,
    stations: Stations,
    rates: Rates,
) -> None:
    """Fill in a knot's states from the last one's. A state is 3 × its level's place + its works."""
    first, stop, most = knots[knot - 1], knots[knot], reach[knot] - reach[knot - 1]
    low, high = lows[knot - 1], lows[knot - 1] + sizes[knot - 1]
    bottom, top = min(low, lows[knot]), max(high, lows[knot] + sizes[knot])
    costs = _level_costs(first, stop, bottom, top - bottom, spacing, stations, rates)
    _, abutments, portals = rates.options.both_ends
    long_bridge = _STATION * fewest_stations(BRIDGE, stations.step, rates.options)
    long_tunnel = _STATION * fewest_stations(TUNNEL, stations.step, rates.options)
    offsets = np.zeros(stop - first, np.int64)
    for rise in range(-most, most + 1):
        for at in range(stop - first):
            offsets[at] = round(rise * (at + 1) / (stop - first)) - bottom
        for level in range(max(low, lows[knot] - rise), min(high, lows[knot] + sizes[knot] - rise)):
            source, target = np.uintp(level - low), np.uintp(level + rise - lows[knot])
            earth, bridge = best[knot - 1, source, EARTHWORKS], best[knot - 1, source, BRIDGE]
            tunnel, of_earth = best[knot - 1, source, TUNNEL], 3 * (level - low)
            of_bridge = (trails[knot - 1, source, BRIDGE] & -_STATION) + of_earth + BRIDGE
            of_tunnel = (trails[knot - 1, source, TUNNEL] & -_STATION) + of_earth + TUNNEL
            for at in range(stop - first):
                if bridge < earth and of_bridge >= long_bridge:
                    earth, of_earth = bridge, of_bridge & (_STATION - 1)
                if tunnel < earth and of_tunnel >= long_tunnel:
                    earth, of_earth = tunnel, of_tunnel & (_STATION - 1)
                if earth + abutments < bridge:
                    bridge, of_bridge = earth + abutments, of_earth
                if earth + portals < tunnel:
                    tunnel, of_tunnel = earth + portals, of_earth
                place = np.uintp(level + offsets[at])
                earth += costs[at, EARTHWORKS, place]
                bridge, of_bridge = bridge + costs[at, BRIDGE, place], of_bridge + _STATION
                tunnel, of_tunnel = tunnel + costs[at, TUNNEL, place], of_tunnel + _STATION
            if earth < best[knot, target, EARTHWORKS]:
                best[knot, target, EARTHWORKS], trails[knot, target, EARTHWORKS] = earth, of_earth
            if bridge < best[knot, target, BRIDGE]:
                best[knot, target, BRIDGE], trails[knot, target, BRIDGE] = bridge, of_bridge
            if tunnel < best[knot, target, TUNNEL]:
                best[knot, target, TUNNEL], trails[knot, target, TUNNEL] = tunnel, of_tunnel
