"""What moving a profile's knots would cost, and the cheapest moves.

A knot has three moves: 0 lowers it by the shift, 1 leaves it, and 2 raises it. A leg is the grade
from one knot to the next, with the stations after the first of them.
"""

import math
from typing import Any

import numpy as np

from ecoleeway.compute.roads.geometry.stations import (
    COST,
    LACKING,
    Rates,
    Stations,
    earthworks_along,
    with_limits,
)
from ecoleeway.compute.roads.geometry.structures import EARTHWORKS, excess_depth, fewest_stations
from ecoleeway.compute.runtime.compiling import inlined, shared

# How many stations each side of an abutment or portal may change their works in a round.
_LOOSE_STATIONS = 2


@shared
def changes_by_leg(
    knots: Any, state: Any, shift: float, margin: float, stations: Stations, rates: Rates
) -> np.ndarray:
    """[leg, move of its start, move of its end, `COST` or `LACKING`]: what the moves add.

    Within the shift, a station's earthworks are taken to be a parabola in its rise. Those of a leg
    add up to a few `moments`, but for stations near a limit or the end of a structure. The road
    keeps a `margin` from each limit.
    """
    depth, earth, worth, works = state
    step, lands, rivers = stations.step, stations.land, stations.rivers
    raised = earthworks_along(depth, -shift, stations, rates)
    lowered = earthworks_along(depth, shift, stations, rates)
    changes, others = np.zeros((len(knots) - 1, 3, 3, 2)), _alternatives(works, step, rates)
    moments = np.zeros((len(knots) - 1, 2, 5))
    for leg in range(len(knots) - 1):
        for at in range(knots[leg] + 1, knots[leg + 1] + 1):
            kind, other, land = works[at], others[at], lands[at]
            is_smooth = kind == other
            is_smooth &= excess_depth(depth[at], kind, rates.options, shift + margin) == 0
            if is_smooth and kind != EARTHWORKS:
                continue
            slopes = (raised[0, at] - lowered[0, at]) / 2, (raised[1, at] - lowered[1, at]) / 2
            curves = (
                raised[0, at] - earth[0, at] - slopes[0],
                raised[1, at] - earth[1, at] - slopes[1],
            )
            share = (at - knots[leg]) / (knots[leg + 1] - knots[leg])
            if is_smooth:
                for part in range(2):
                    moments[leg, part, 0] += slopes[part] * (1 - share)
                    moments[leg, part, 1] += slopes[part] * share
                    moments[leg, part, 2] += curves[part] * (1 - share) * (1 - share)
                    moments[leg, part, 3] += curves[part] * share * share
                    moments[leg, part, 4] += curves[part] * 2 * share * (1 - share)
                continue
            for before in range(3):
                for after in range(3):
                    rise = (before - 1) * (1 - share) + (after - 1) * share
                    needed = earth[LACKING, at] + _parabola(rise, slopes[LACKING], curves[LACKING])
                    cost = earth[COST, at] + _parabola(rise, slopes[COST], curves[COST])
                    cost, moved = cost + worth[at] * needed + rivers[at], depth[at] - rise * shift
                    own = with_limits(moved, kind, cost, land, rates, margin)
                    rival = with_limits(moved, other, cost, land, rates, margin)
                    needed *= (kind if own <= rival else other) == EARTHWORKS
                    had = earth[LACKING, at] if kind == EARTHWORKS else 0.0
                    changes[leg, before, after, COST] += step * (
                        min(own, rival) - worth[at] * needed
                    )
                    changes[leg, before, after, LACKING] += step * (needed - had)
    _add_moments(changes, moments, step)
    return changes


@inlined
def _parabola(rise: float, slope: float, curve: float) -> float:
    return rise * (slope + rise * curve)


@shared
def _add_moments(changes: np.ndarray, moments: np.ndarray, step: float) -> None:
    """They are the factors of a, b, a², b² and ab, where a leg's ends rise by a and b shifts."""
    for leg in range(len(changes)):
        for a in range(-1, 2):
            for b in range(-1, 2):
                for part in range(2):
                    change = _parabola(a, moments[leg, part, 0], moments[leg, part, 2])
                    change += _parabola(b, moments[leg, part, 1], moments[leg, part, 3])
                    changes[leg, a + 1, b + 1, part] += step * (
                        change + a * b * moments[leg, part, 4]
                    )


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


@shared
def cheapest_moves(limits: Any, changes: Any, prices: Any) -> np.ndarray:
    """At each leg's price of fill, of those that keep the ends and the grade limit."""
    heights, knots, shift, climb = limits
    count = len(knots)
    best, came_from = np.zeros((count, 3)), np.zeros((count, 3), np.int64)
    best[0, 0] = best[0, 2] = math.inf
    for leg in range(count - 1):
        steepest = climb * (knots[leg + 1] - knots[leg]) + 1e-9
        for move in range(3):
            least, source = math.inf, 1
            for before in (1, 0, 2):
                if abs(heights[leg + 1] - heights[leg] + (move - before) * shift) <= steepest:
                    cost = best[leg, before] + changes[leg, before, move, COST]
                    cost += prices[leg] * changes[leg, before, move, LACKING]
                    if cost < least:
                        least, source = cost, before
            best[leg + 1, move], came_from[leg + 1, move] = least, source
    moves = np.zeros(count, np.int64)
    moves[count - 1] = 1
    for knot in range(count - 1, 0, -1):
        moves[knot - 1] = came_from[knot, moves[knot]]
    return moves
