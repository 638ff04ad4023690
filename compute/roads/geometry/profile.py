"""The profile and the works that cost least, on the cross-sections that are priced.

Each round rounds off the grades, chooses the works and plans the mass haul. It then finds, by
dynamic programming, the best way to move every knot up, down or not at all. The shifts get ever
smaller. The mass haul enters through the price of a m³ of fill on each grade, which settles as they
do.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry.alignment import Plan, Standards, lay_profile
from ecoleeway.compute.roads.geometry.mass_haul import Haulage, cost_and_prices, first_price
from ecoleeway.compute.roads.geometry.shifts import changes_by_leg, cheapest_moves
from ecoleeway.compute.roads.geometry.stations import (
    COST,
    LACKING,
    Rates,
    Stations,
    earthworks_along,
    with_limits,
)
from ecoleeway.compute.roads.geometry.structures import (
    EARTHWORKS,
    PENALTY,
    cheapest_works,
    excess_depth,
)
from ecoleeway.compute.runtime.compiling import compiled, shared

_SHRINK, _MOST_ROUNDS = 0.65, 40
# How far the prices first go towards the mass haul's own, and how that falls by round and by try.
_FIRST_TRUST, _TRUST_A_ROUND, _TRUST_A_TRY = 0.4, 0.8, 0.6
# The road keeps this many of the finest shifts from each limit, for what they do to its curves.
_MARGIN = 1.25


class Shifts(NamedTuple):
    """From the `first` to the `finest`, in metres."""

    first: float
    finest: float
    still_gaining: float  # After a round that saves this share of the cost, they stay as large.
    tries: int  # Of prices, in a round.
    leeway: float = 0.0  # Cut and fill may pass their limits by this many, which will mend that.


@compiled
def refine_profile(
    plan: Plan,
    standards: Standards,
    knots: np.ndarray,
    start: np.ndarray,
    shifts: Shifts,
    stations: Stations,
    rates: Rates,
) -> tuple[np.ndarray, np.ndarray, float]:
    """From heights at the vertices `knots` that keep the grade limit: the best heights found, what
    a m³ of fill is then worth at each station, and their cost."""
    count, legs, step = len(stations.ground), len(knots) - 1, stations.step
    haulage, gap = rates.haulage, step * (count - 1) / legs
    chainage, heights = np.zeros(legs + 1), start.copy()
    prices, surplus, worth = np.zeros(legs), np.zeros(legs), np.zeros(count)
    for leg in range(legs):
        chainage[leg + 1], prices[leg] = knots[leg + 1] * step, first_price(haulage)
    depth, ground, lands, rivers = np.zeros(count), stations.ground, stations.land, stations.rivers
    best_heights, best_worth, least = start, worth, math.inf
    costs, shift, trust, before = np.zeros((3, count)), shifts.first, _FIRST_TRUST, math.inf

    for _ in range(_MOST_ROUNDS):
        rounded, leg = lay_profile(plan, chainage, heights, standards)[0], 0
        leeway = shifts.leeway * shift if shift > shifts.finest else 0.0
        for at in range(count):
            leg += at > knots[leg + 1]
            depth[at], worth[at] = ground[at] - rounded[at], prices[leg]
        earth = earthworks_along(depth, 0.0, stations, rates)
        for at in range(count):
            priced, land = earth[COST, at] + worth[at] * earth[LACKING, at] + rivers[at], lands[at]
            for kind in range(3):
                margin = -leeway if kind == EARTHWORKS else 0.0
                costs[kind, at] = with_limits(depth[at], kind, priced, land, rates, margin)
        works, total = cheapest_works(costs, step, rates.options)
        for leg in range(legs):
            surplus[leg] = 0
            for at in range(knots[leg] + (leg > 0), knots[leg + 1] + 1):
                if works[at] == EARTHWORKS:
                    surplus[leg] -= earth[LACKING, at] * (step if 0 < at < count - 1 else step / 2)
                    excess = excess_depth(depth[at], EARTHWORKS, rates.options, 0.0)
                    total += PENALTY * step * min(excess, leeway)
            total += surplus[leg] * prices[leg]
        total += cost_and_prices(surplus, gap, haulage)[0]
        if total < least:
            least, best_heights, best_worth = total, heights.copy(), worth.copy()
        if shift <= shifts.finest:
            break
        if total > before - shifts.still_gaining * abs(before):
            shift, trust = shift * _SHRINK, trust * _TRUST_A_ROUND
        before = least

        state, margin = (depth, earth, worth, works), _MARGIN * shifts.finest
        changes = changes_by_leg(knots, state, shift, margin, stations, rates)
        limits = heights, knots, shift, standards.max_grade * step
        moves = _balanced_moves(limits, changes, surplus, prices, trust, shifts.tries, gap, haulage)
        for knot in range(legs + 1):
            heights[knot] += (moves[knot] - 1) * shift
    return best_heights, best_worth, least


@shared
def _balanced_moves(
    limits: Any,
    changes: Any,
    surplus: Any,
    prices: Any,
    trust: float,
    tries: int,
    gap: float,
    haulage: Haulage,
) -> np.ndarray:
    """The best of the moves that several prices call for.

    After each try, the `prices` go some way towards those of the mass haul that it would leave.
    """
    legs = len(surplus)
    best, least, left = np.zeros(legs + 1, np.int64), math.inf, np.zeros(legs)
    for attempt in range(tries):
        moves, total = cheapest_moves(limits, changes, prices), 0.0
        if not haulage.usable:
            return moves
        for leg in range(legs):
            total += changes[leg, moves[leg], moves[leg + 1], COST]
            left[leg] = surplus[leg] - changes[leg, moves[leg], moves[leg + 1], LACKING]
        hauling, marginal = cost_and_prices(left, gap, haulage)
        if total + hauling < least or not attempt:
            best, least = moves, total + hauling
        for leg in range(legs):
            prices[leg] += trust * (marginal[leg] - prices[leg])
        trust *= _TRUST_A_TRY
    return best
