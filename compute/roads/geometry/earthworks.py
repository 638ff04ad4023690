"""Cut and fill along a road, and the profile that would need least of them on level cross-sections.

Each cross-section is a level roadbed on plane, tilted ground. Cut is priced in bands below the
ground's surface.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.runtime.compiling import compiled, inlined, shared

# A side would never meet ground as steep as itself. Beyond this share of that, it is steepened.
STEEPEST_GROUND = 0.75
_DEPTH_STEP, _DEPTH_STEPS = 0.25, 2000
_FINEST_SHIFT = 0.1


class Section(NamedTuple):
    width: float
    cut_slope: float
    fill_slope: float
    band: float
    cut_surcharges: tuple[float, ...]  # What each band costs more than the one above.
    fill_cost: float


@inlined
def _area(depth: float, tilt: float, width: float, side_slope: float) -> float:
    """The area of cut where the roadbed's middle is `depth` below ground. Fill mirrors it.

    It has no branches, and bands share its divisions, so that loops over it run as SIMD.
    """
    deep, shallow = max(depth + tilt * width / 2, 0.0), depth - tilt * width / 2
    uphill = deep * deep * (0.5 / (side_slope - min(tilt, STEEPEST_GROUND * side_slope)))
    part_of_the_width = deep * deep * (0.5 / max(tilt, 1e-100))
    whole_width = width * depth + shallow * shallow * (0.5 / (side_slope + tilt))
    return uphill + (part_of_the_width if shallow < 0 else whole_width)


@inlined
def fill_area(depth: float, tilt: float, section: Section) -> float:
    return _area(-depth, abs(tilt), section.width, section.fill_slope)


@inlined
def cut_area_and_cost(depth: float, tilt: float, section: Section) -> tuple[float, float]:
    width, slope, cost = section.width, section.cut_slope, 0.0
    for band in range(len(section.cut_surcharges)):
        below = _area(depth - band * section.band, abs(tilt), width, slope)
        cost += below * section.cut_surcharges[band]
    return _area(depth, abs(tilt), width, slope), cost


@inlined
def slope_width(depth: float, rise: float, section: Section) -> float:
    """From the roadbed's edge to the toe of its slope, on a side where the ground has `rise`."""
    edge = depth + rise * section.width / 2
    slope, towards = (section.cut_slope, rise) if edge > 0 else (section.fill_slope, -rise)
    return abs(edge) / (slope - min(towards, STEEPEST_GROUND * slope))


@compiled
def cross_sections(depth: np.ndarray, tilt: np.ndarray, section: Section) -> np.ndarray:
    """Rows of cut area, fill area and cost per metre, for a roadbed `depth` below the ground."""
    result = np.zeros((3, len(depth)))
    for at in range(len(depth)):
        result[0, at], digging = cut_area_and_cost(depth[at], tilt[at], section)
        result[1, at] = fill_area(depth[at], tilt[at], section)
        result[2, at] = digging + result[1, at] * section.fill_cost
    return result


def cost_by_depth(section: Section) -> np.ndarray:
    """The cost per metre on level ground, tabulated for `fit_profile`."""
    depth = np.arange(-_DEPTH_STEPS, _DEPTH_STEPS + 1) * _DEPTH_STEP
    return cross_sections(depth, np.zeros_like(depth), section)[2]


@shared
def _leg_cost(ground: np.ndarray, first: int, last: int, a: float, b: float, costs: Any) -> float:
    total, rise = 0.0, (b - a) / (last - first)
    for offset in range(last - first):
        depth = ground[np.uintp(first + offset)] - a - rise * offset
        place = depth * (1 / _DEPTH_STEP) + _DEPTH_STEPS
        below = min(max(int(place), 0), 2 * _DEPTH_STEPS - 1)
        low = costs[np.uintp(below)]
        total += low + (place - below) * (costs[np.uintp(below + 1)] - low)
    return total


@shared
def feasible_start(ground: np.ndarray, knots: np.ndarray, climb: float) -> np.ndarray:
    """Midway between the all-cut and the all-fill profile, within reach of both ends."""
    count, end = len(knots), knots[-1]
    heights = np.empty(count)
    for knot in range(count):
        under, over = math.inf, -math.inf
        for other in range(count):
            slack = climb * abs(knots[other] - knots[knot])
            under = min(under, ground[knots[other]] + slack)
            over = max(over, ground[knots[other]] - slack)
        from_start, from_end = climb * knots[knot], climb * (end - knots[knot])
        height = max((under + over) / 2, ground[0] - from_start, ground[end] - from_end)
        heights[knot] = min(height, ground[0] + from_start, ground[end] + from_end)
    return heights


@compiled
def fit_profile(ground: np.ndarray, knots: np.ndarray, climb: float, costs: Any) -> np.ndarray:
    """The cheapest heights at the vertices `knots`, rising at most `climb` in each segment.

    The cost is convex. Dynamic programming finds the best way to move every knot up, down or not
    at all, by ever smaller shifts. The ends stay on the ground if the grade limit lets them.
    """
    count, end = len(knots), knots[-1]
    if abs(ground[end] - ground[0]) >= climb * end:
        slope = math.copysign(climb, ground[end] - ground[0])
        return (ground[0] + ground[end]) / 2 + slope * (knots - end / 2)
    heights = feasible_start(ground, knots, climb)
    shift = 2.0
    for knot in range(count):
        shift = max(shift, abs(heights[knot] - ground[knots[knot]]) / 2)
    best, came_from = np.empty((count, 3)), np.zeros((count, 3), np.int64)
    best[0, 0], best[0, 1], best[0, 2] = math.inf, 0.0, math.inf
    while shift > _FINEST_SHIFT:
        for knot in range(1, count):
            first, last = knots[knot - 1], knots[knot]
            for move in range(3):
                best[knot, move], b = math.inf, heights[knot] + (move - 1) * shift
                for before in (1, 0, 2):
                    a = heights[knot - 1] + (before - 1) * shift
                    if abs(b - a) <= climb * (last - first) + 1e-9:
                        cost = best[knot - 1, before] + _leg_cost(ground, first, last, a, b, costs)
                        if cost < best[knot, move]:
                            best[knot, move], came_from[knot, move] = cost, before
        move = 1
        for knot in range(count - 1, 0, -1):
            heights[knot] += (move - 1) * shift
            move = came_from[knot, move]
        shift *= 0.65
    return heights
