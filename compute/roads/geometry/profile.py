"""The profile and the works that cost least, on the cross-sections that are priced.

Each round rounds off the grades, chooses the works and plans the mass haul. It then finds, by
dynamic programming, the best way to move every knot up, down or not at all. The shifts get ever
smaller. The mass haul enters through the price of a m³ of fill on each grade, which settles as they
do.

A knot has three moves: 0 lowers it by the shift, 1 leaves it, and 2 raises it. A leg is the grade
from one knot to the next, with the stations after the first of them.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry.alignment import (
    Standards,
    fit_parabolas,
    heights_at,
    parabola_length,
)
from ecoleeway.compute.roads.geometry.mass_haul import Haulage, cost_and_prices, first_price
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
    fewest_stations,
)
from ecoleeway.compute.runtime.compiling import compiled, inlined, shared

_MOST_ROUNDS = 40
# How far the prices first go towards the mass haul's own, and how that falls by round and by try.
_FIRST_TRUST, _TRUST_A_ROUND, _TRUST_A_TRY = 0.4, 0.8, 0.6
# The road keeps this many of the finest shifts from each limit, for what they do to its curves.
_MARGIN = 1.25
# How many stations each side of an abutment or portal may change their works in a round.
_LOOSE_STATIONS = 2


class Shifts(NamedTuple):
    """From the `first` to the `finest`, in metres."""

    first: float
    finest: float
    still_gaining: float  # After a round that saves this share of the cost, they stay as large.
    tries: int  # Of prices, in a round.
    leeway: float = 0.0  # Cut and fill may pass their limits by this many, which will mend that.
    with_curves: bool = False  # Whether a move is also charged for what it does to the curves.
    shrink: float = 0.65  # From one size to the next.


@compiled
def refine_profile(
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
    places = np.zeros(count)
    for at in range(count):
        places[at] = at * step
    best_heights, best_worth, least = start, worth, math.inf
    costs, shift, trust, before = np.zeros((3, count)), shifts.first, _FIRST_TRUST, math.inf

    for _ in range(_MOST_ROUNDS):
        rounded, leg = heights_at(places, chainage, heights, standards), 0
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
            shift, trust = shift * shifts.shrink, trust * _TRUST_A_ROUND
        before = least

        state, margin = (depth, earth, worth, works), _MARGIN * shifts.finest
        raised = earthworks_along(depth, -shift, stations, rates)
        lowered = earthworks_along(depth, shift, stations, rates)
        changes = _changes_by_leg(knots, state, raised, lowered, shift, margin, stations, rates)
        if shifts.with_curves:
            _add_curves(changes, chainage, heights, standards, raised, lowered, works, step)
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
        moves, total = _cheapest_moves(limits, changes, prices), 0.0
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


@shared
def _changes_by_leg(
    knots: Any,
    state: Any,
    raised: Any,
    lowered: Any,
    shift: float,
    margin: float,
    stations: Stations,
    rates: Rates,
) -> np.ndarray:
    """[leg, move of its start, move of its end, `COST` or `LACKING`]: what the moves add.

    Within the shift, a station's earthworks are taken to be a parabola in its rise. Those of a leg
    add up to a few `moments`, but for stations near a limit or the end of a structure. The road
    keeps a `margin` from each limit.
    """
    depth, earth, worth, works = state
    step, lands, rivers = stations.step, stations.land, stations.rivers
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
def _add_curves(
    changes: Any,
    chainage: Any,
    heights: Any,
    standards: Standards,
    raised: Any,
    lowered: Any,
    works: Any,
    step: float,
) -> None:
    """A leg's grade also bends the curve at each of its ends. To first order, the legs' effects
    add up, so the dynamic programme still needs no more than two knots at a time."""
    _, turns, halves = fit_parabolas(chainage, heights, standards)
    by_turn = np.zeros((len(chainage), 2))
    for knot in range(1, len(chainage) - 1):
        half = halves[knot]
        if not half:
            continue
        lengthens = 2 * half == parabola_length(100 * turns[knot], standards.sight)
        first = max(math.ceil((chainage[knot] - half) / step), 0)
        for at in range(first, min(int((chainage[knot] + half) / step) + 1, len(works))):
            if works[at] == EARTHWORKS:
                inside = half - abs(at * step - chainage[knot])
                rise = inside / 2 if lengthens else inside * inside / (4 * half)
                for part in range(2):
                    by_turn[knot, part] += step * rise * (raised[part, at] - lowered[part, at]) / 2
    for leg in range(len(changes)):
        length = chainage[leg + 1] - chainage[leg]
        for part in range(2):
            by_move = (by_turn[leg, part] - by_turn[leg + 1, part]) / length
            for before in range(3):
                for after in range(3):
                    changes[leg, before, after, part] += by_move * (after - before)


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
def _cheapest_moves(limits: Any, changes: Any, prices: Any) -> np.ndarray:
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
