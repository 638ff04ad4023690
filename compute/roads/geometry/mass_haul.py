"""Carrying cut along the road to the fills, and borrowing or wasting the rest, at least cost.

This is a transport problem on a line. The least cost up to a station is a convex, piecewise linear
function of what leaves it, so one sweep that keeps the function's corners solves it exactly.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled, shared

# Even a free haul takes the shortest way.
_LEAST_HAUL_COST = 1e-9


class Haulage(NamedTuple):
    """Prices are for a m³ as compacted in a fill, and `haul` for carrying one a metre."""

    usable: float  # The share of the cut.
    compaction: float  # What a m³ of cut makes of fill.
    borrow: float
    waste: float
    haul: float


def haulage_from(settings: Mapping[str, Any]) -> Haulage:
    compaction = 1 - settings["shrinkage"]
    waste, haul = settings["waste_cost"] / compaction, settings["haul_cost"] / 1000 / compaction
    return Haulage(1 - settings["unusable_share"], compaction, settings["fill_cost"], waste, haul)


class MassHaul(NamedTuple):
    """Borrow is in m³ of compacted fill. Waste and haul are in m³ as they lay in the ground.

    `ordinates` are the mass-haul diagram: at each vertex, the fill that the usable cut so far would
    make, less the fill so far. `carried` is the fill that passes along each segment, and is
    negative where it goes towards the start.
    """

    ordinates: np.ndarray
    carried: np.ndarray
    borrowed: np.ndarray  # At each vertex.
    wasted: np.ndarray  # At each vertex, with the unusable cut.
    borrow: float
    waste: float
    haul: float  # In m³·km.


def plan_haul(
    cut_area: np.ndarray, fill_area: np.ndarray, step: float, haulage: Haulage
) -> MassHaul:
    """Each vertex stands for the road within half a `step` of it."""
    return MassHaul(*_plan_haul(cut_area, fill_area, step, haulage))


@compiled
def _plan_haul(cut_area: np.ndarray, fill_area: np.ndarray, step: float, haulage: Haulage) -> Any:
    count, so_far = len(cut_area), 0.0
    surplus, ordinates, wasted = np.zeros(count), np.zeros(count), np.zeros(count)
    for at in range(count):
        before, after = step / 2 * (at > 0), step / 2 * (at < count - 1)
        spare = haulage.usable * haulage.compaction * cut_area[at] - fill_area[at]
        surplus[at], ordinates[at] = spare * (before + after), so_far + spare * before
        wasted[at] = (1 - haulage.usable) * cut_area[at] * (before + after)
        so_far += surplus[at]
    carried, borrowed = _cheapest_haul(surplus, step, haulage)
    borrow = waste = haul = 0.0
    for at in range(count):
        wasted[at] += max(-borrowed[at], 0) / haulage.compaction
        borrowed[at] = max(borrowed[at], 0)
        borrow, waste = borrow + borrowed[at], waste + wasted[at]
        haul += abs(carried[at]) / haulage.compaction * step / 1000
    return ordinates, carried[:-1], borrowed, wasted, borrow, waste, haul


@shared
def _cheapest_haul(
    surplus: np.ndarray, gap: float, haulage: Haulage
) -> tuple[np.ndarray, np.ndarray]:
    """What each station passes on to the next, and what it borrows (or wastes, if negative).

    The corners are placed by all that has been borrowed so far, less all that has been wasted.
    """
    count, toll = len(surplus), max(haulage.haul, _LEAST_HAUL_COST) * gap
    corners, weights = np.zeros(count + 1), np.zeros(count + 1)
    lows, highs = np.zeros(count), np.zeros(count)
    carried, added = np.zeros(count), np.zeros(count)
    if not haulage.usable:
        for station in range(count):
            added[station] = -surplus[station]
        return carried, added
    weights[0] = haulage.borrow + haulage.waste
    first = last = 0
    total = 0.0
    for station in range(count - 1):
        total += surplus[station]
        carried[station] = total
        place = last = last + 1
        while place > first and corners[place - 1] > -total:
            corners[place], weights[place] = corners[place - 1], weights[place - 1]
            place -= 1
        corners[place], weights[place] = -total, 2 * toll
        first = _worn_down(weights, first, last, 1, toll)
        lows[station] = corners[first]
        last = _worn_down(weights, last, first, -1, toll)
        highs[station] = corners[last]
    balance = -total - surplus[count - 1]
    for station in range(count - 2, -1, -1):
        before = min(max(balance, lows[station]), highs[station])
        added[station + 1], balance = balance - before, before
        carried[station] += balance
    added[0] = balance
    return carried, added


@shared
def _worn_down(weights: np.ndarray, end: int, other_end: int, inward: int, weight: float) -> int:
    """Take this much weight off one end of the corners. Return the new end."""
    while end != other_end and weights[end] < weight:
        weight -= weights[end]
        end += inward
    weights[end] -= weight
    return end


@shared
def first_price(haulage: Haulage) -> float:
    """A guess at what a m³ of fill is worth, before there is a profile."""
    return haulage.borrow / 2 if haulage.usable else haulage.borrow


@shared
def cost_and_prices(surplus: np.ndarray, gap: float, haulage: Haulage) -> tuple[float, np.ndarray]:
    """Of the cheapest haul: its cost with borrow and waste, and its `_marginal_prices`."""
    carried, added = _cheapest_haul(surplus, gap, haulage)
    cost = 0.0
    for station in range(len(surplus)):
        cost += abs(carried[station]) * gap * haulage.haul
        cost += max(added[station] * haulage.borrow, -added[station] * haulage.waste)
    return cost, _marginal_prices(carried, added, gap, haulage)


@shared
def _marginal_prices(
    carried: np.ndarray, added: np.ndarray, gap: float, haulage: Haulage
) -> np.ndarray:
    """What one more m³ of fill would cost at each station: the middle of the dual solutions."""
    count, toll = len(added), haulage.haul * gap
    lows, highs = np.zeros(count), np.zeros(count)
    for station in range(count):
        lows[station] = haulage.borrow if added[station] > 0 else -haulage.waste
        highs[station] = -haulage.waste if added[station] < 0 else haulage.borrow
    for visit in range(2 * (count - 1)):
        way = 1 if visit < count - 1 else -1
        source = visit if way == 1 else 2 * (count - 1) - visit
        target = source + way
        flow = way * carried[min(source, target)]
        rise = math.copysign(toll, flow)
        lows[target] = max(lows[target], lows[source] + (rise if flow else -toll))
        highs[target] = min(highs[target], highs[source] + (rise if flow else toll))
    for station in range(count):
        lows[station] = (lows[station] + highs[station]) / 2
    return lows
