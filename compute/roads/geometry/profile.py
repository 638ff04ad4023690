"""The profile and the works that cost least, on the cross-sections that are priced.

Each round rounds off the grades, chooses the works, plans the mass haul, and then finds by dynamic
programming the best way to move every knot up, down or not at all. The shifts get ever smaller. The
mass haul enters through the price of a m³ of fill at each place, which settles as they do.
"""

import math
from typing import Any

import numpy as np

from ecoleeway.compute.roads.geometry.alignment import Plan, Standards, lay_profile
from ecoleeway.compute.roads.geometry.mass_haul import cheapest_haul, marginal_prices
from ecoleeway.compute.roads.geometry.stations import (
    Rates,
    Stations,
    earthworks_at,
    structure_price,
)
from ecoleeway.compute.roads.geometry.structures import (
    EARTHWORKS,
    PENALTY,
    cheapest_works,
    excess_depth,
    fewest_stations,
)
from ecoleeway.compute.runtime.compiling import compiled, inlined, shared

FINEST_SHIFT = 0.04
_SHRINK, _MOST_ROUNDS = 0.65, 40
# Metres kept from each limit of depth, for what the last shift does to the vertical curves.
_MARGIN = 0.05
# How many stations each side of an abutment or portal may change their works in a round.
_LOOSE_STATIONS = 2


@compiled
def refine_profile(
    plan: Plan,
    standards: Standards,
    knots: np.ndarray,
    start: np.ndarray,
    shift: float,
    stations: Stations,
    rates: Rates,
) -> tuple[np.ndarray, np.ndarray, float]:
    """From heights at the vertices `knots` that keep the grade limit: the best heights found, the
    price of fill at each station, and their cost."""
    count, step, options = len(stations.ground), stations.step, rates.options
    chainage, heights = np.zeros(len(knots)), np.zeros(len(knots))
    for knot in range(len(knots)):
        chainage[knot], heights[knot] = knots[knot] * step, start[knot]
    depth, lacking, prices = np.zeros(count), np.zeros(count), np.zeros(count)
    earth, costs = np.zeros(count), np.zeros((3, count))
    haulage = rates.haulage
    for at in range(count):
        prices[at] = haulage.borrow / 2 if haulage.usable else haulage.borrow
    best_heights, best_prices, least, trust = heights.copy(), prices.copy(), math.inf, 0.4

    for _ in range(_MOST_ROUNDS):
        rounded = lay_profile(plan, chainage, heights, standards)[0]
        for at in range(count):
            depth[at], land = stations.ground[at] - rounded[at], stations.land[at]
            earth[at], lacking[at] = earthworks_at(depth[at], stations.tilt[at], land, rates)
            costs[EARTHWORKS, at] = earth[at] + prices[at] * lacking[at] + stations.rivers[at]
            for kind in range(3):
                if kind != EARTHWORKS:
                    costs[kind, at] = structure_price(kind, land, rates)
                costs[kind, at] += PENALTY * excess_depth(depth[at], kind, options, 0.0)
        works, total = cheapest_works(costs, step, options)
        if haulage.usable:
            total += _settle_prices(prices, lacking, works, knots, step, trust, rates)
            trust *= 0.75
        if total < least:
            least, best_heights, best_prices = total, heights.copy(), prices.copy()
        if shift < FINEST_SHIFT:
            break
        for at in range(count):
            earth[at] += prices[at] * lacking[at]
        changes = _changes_by_leg(knots, depth, earth, prices, works, shift, stations, rates)
        gain = _shift_knots(heights, knots, changes, shift, standards.max_grade * step)
        # While a limit is being mended, the shifts stay as large.
        if gain < PENALTY * shift / 2:
            shift *= _SHRINK
    return best_heights, best_prices, least


@shared
def _settle_prices(
    prices: Any, lacking: Any, works: Any, knots: Any, step: float, trust: float, rates: Rates
) -> float:
    """Move the prices towards those of this profile's mass haul, with each grade as one station.

    Return what that haul costs more than the old prices said.
    """
    legs, end, haulage = len(knots) - 1, knots[-1], rates.haulage
    surplus, gap, error = np.zeros(legs), step * end / legs, 0.0
    for leg in range(legs):
        for at in range(knots[leg], knots[leg + 1] + 1):
            if works[at] == EARTHWORKS:
                length = step if knots[leg] < at < knots[leg + 1] else step / 2
                surplus[leg] -= length * lacking[at]
                error -= length * lacking[at] * prices[at]
    carried, added = cheapest_haul(surplus, gap, haulage)
    marginal = marginal_prices(carried, added, gap, haulage)
    for leg in range(legs):
        error += abs(carried[leg]) * gap * haulage.haul
        error += max(added[leg] * haulage.borrow, -added[leg] * haulage.waste)
        for at in range(knots[leg], knots[leg + 1]):
            prices[at] += trust * (marginal[leg] - prices[at])
    return error


@shared
def _alternatives(works: np.ndarray, step: float, rates: Rates) -> np.ndarray:
    """For each station, other works that it may have as an abutment or portal moves, or its own."""
    others, count, first = works.copy(), len(works), 0
    for stop in range(1, count + 1):
        if stop < count and works[stop] == works[first]:
            continue
        kind = works[first]
        if kind != EARTHWORKS:
            spare = (stop - first - fewest_stations(kind, step, rates.options) + 1) // 2
            for at in range(max(first - _LOOSE_STATIONS, 0), min(stop + _LOOSE_STATIONS, count)):
                if works[at] == EARTHWORKS:
                    others[at] = kind
                elif 0 <= min(at - first, stop - 1 - at) < min(spare, _LOOSE_STATIONS):
                    others[at] = EARTHWORKS
        first = stop
    return others


@inlined
def _with_limits(depth: float, kind: int, earthworks: float, land: float, rates: Rates) -> float:
    cost = earthworks if kind == EARTHWORKS else structure_price(kind, land, rates)
    return cost + PENALTY * excess_depth(depth, kind, rates.options, _MARGIN)


@shared
def _changes_by_leg(
    knots: Any,
    depth: Any,
    earth: Any,
    prices: Any,
    works: Any,
    shift: float,
    stations: Stations,
    rates: Rates,
) -> np.ndarray:
    """[leg, move of its start, move of its end]: its cost, less a constant. Move 0 is down.

    Within the shift, a station's earthworks are taken to cost a parabola in the depth.
    """
    changes, others = np.zeros((len(knots) - 1, 3, 3)), _alternatives(works, stations.step, rates)
    for leg in range(len(knots) - 1):
        first, stop = knots[leg], knots[leg + 1]
        for at in range(first, stop):
            kind, other, land = works[at], others[at], stations.land[at]
            slope = curve = 0.0
            if EARTHWORKS in (kind, other):
                cost, lacking = earthworks_at(depth[at] - shift, stations.tilt[at], land, rates)
                raised = cost + prices[at] * lacking
                cost, lacking = earthworks_at(depth[at] + shift, stations.tilt[at], land, rates)
                lowered = cost + prices[at] * lacking
                slope, curve = (raised - lowered) / 2, (raised + lowered) / 2 - earth[at]
            near_limit = excess_depth(depth[at], kind, rates.options, shift + _MARGIN) > 0
            share = (at - first) / (stop - first)
            for before in range(3):
                for after in range(3):
                    rise = (before - 1) * (1 - share) + (after - 1) * share
                    cost = rise * (slope + rise * curve)
                    if near_limit or other != kind:
                        moved = depth[at] - rise * shift
                        cost += earth[at] + stations.rivers[at]
                        own = _with_limits(moved, kind, cost, land, rates)
                        cost = min(own, _with_limits(moved, other, cost, land, rates))
                    changes[leg, before, after] += cost
    return changes


@shared
def _shift_knots(heights: Any, knots: Any, changes: Any, shift: float, climb: float) -> float:
    """Make the best moves that keep the ends and the grade limit. Return what they save."""
    count, as_it_is = len(knots), 0.0
    best, came_from = np.zeros((count, 3)), np.zeros((count, 3), np.int64)
    best[0, 0] = best[0, 2] = math.inf
    for knot in range(1, count):
        steepest = climb * (knots[knot] - knots[knot - 1]) + 1e-9
        as_it_is += changes[knot - 1, 1, 1]
        for move in range(3):
            best[knot, move] = math.inf
            for before in (1, 0, 2):
                if abs(heights[knot] - heights[knot - 1] + (move - before) * shift) <= steepest:
                    cost = best[knot - 1, before] + changes[knot - 1, before, move]
                    if cost < best[knot, move]:
                        best[knot, move], came_from[knot, move] = cost, before
    move = 1
    for knot in range(count - 1, 0, -1):
        heights[knot] += (move - 1) * shift
        move = came_from[knot, move]
    return as_it_is - best[count - 1, 1]
