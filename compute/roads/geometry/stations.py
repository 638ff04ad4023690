"""What a metre of road costs at each station and depth, beyond its roadbed."""

import math
from typing import Any, NamedTuple

import numpy as np

from ecoleeway.compute.roads.geometry.earthworks import (
    Section,
    cut_area_and_cost,
    fill_area,
    slope_width,
)
from ecoleeway.compute.roads.geometry.mass_haul import Haulage
from ecoleeway.compute.roads.geometry.structures import (
    EARTHWORKS,
    PENALTY,
    TUNNEL,
    Options,
    cheapest_works,
    excess_depth,
)
from ecoleeway.compute.runtime.compiling import compiled, inlined

COST, LACKING = range(2)
# The third row of a station's corrections.
DEPTH = 2
UNCORRECTED = np.zeros((0, 3, 3))


class Rates(NamedTuple):
    section: Section
    haulage: Haulage
    options: Options


class Stations(NamedTuple):
    """The arrays have an entry for each vertex."""

    step: float
    ground: np.ndarray
    tilt: np.ndarray
    land: np.ndarray  # The price of a m², where the footprint counts.
    rivers: np.ndarray  # What their own bridges add to a metre of earthworks.
    # [station, `COST`, `LACKING` or `DEPTH`, each of three even depths]: what the terrain itself
    # adds to the plane.
    corrections: np.ndarray = UNCORRECTED


@inlined
def cost_and_lacking(cut: Any, fill: Any, digging: Any, land: Any, haulage: Haulage) -> Any:
    as_fill = cut * haulage.compaction
    cost = digging + as_fill * (1 - haulage.usable) * haulage.waste + land
    return cost, fill - as_fill * haulage.usable


@inlined
def earthworks_at(depth: float, tilt: float, land: float, rates: Rates) -> tuple[float, float]:
    """The cost of a metre without its mass haul, and the m³ of fill that it lacks."""
    section = rates.section
    cut, digging = cut_area_and_cost(depth, tilt, section)
    slopes = slope_width(depth, tilt, section) + slope_width(depth, -tilt, section)
    fill = fill_area(depth, tilt, section)
    return cost_and_lacking(cut, fill, digging, land * slopes, rates.haulage)


@compiled
def earthworks_along(
    depth: np.ndarray, lower: float, stations: Stations, rates: Rates
) -> np.ndarray:
    """The two rows of `earthworks_at`, for a road that is `lower` than these depths."""
    tilt, land, found = stations.tilt, stations.land, np.empty((2, len(depth)))
    for at in range(len(depth)):
        found[COST, at], found[LACKING, at] = earthworks_at(
            depth[at] + lower, tilt[at], land[at], rates
        )
    table = stations.corrections
    for at in range(len(table)):
        middle = table[at, DEPTH, 1]
        place = (depth[at] + lower - middle) / (table[at, DEPTH, 2] - middle)
        for part in range(2):
            above, there, below = table[at, part, 0], table[at, part, 1], table[at, part, 2]
            bend = ((above + below) / 2 - there) * min(place * place, 1.0)
            found[part, at] += there + place * (below - above) / 2 + bend
    return found


@inlined
def structure_price(kind: int, land: float, rates: Rates) -> float:
    """Of a metre. A tunnel takes no land."""
    return rates.options.per_metre[kind] - (kind == TUNNEL) * land * rates.section.width


@inlined
def with_limits(
    depth: float, kind: int, earthworks: float, land: float, rates: Rates, margin: float
) -> float:
    """A metre of this kind of works, with the penalty for a depth that does not suit it."""
    cost = earthworks if kind == EARTHWORKS else structure_price(kind, land, rates)
    return cost + PENALTY * excess_depth(depth, kind, rates.options, margin)


@compiled
def choose_works(
    depth: np.ndarray, prices: np.ndarray, leeway: float, stations: Stations, rates: Rates
) -> np.ndarray:
    """The cheapest works for a finished profile, where a m³ of fill is worth `prices`.

    Cut and fill break their limits by more than `leeway` only where no structure fits.
    """
    costs, options = np.zeros((3, len(depth))), rates.options
    earth = earthworks_along(depth, 0.0, stations, rates)
    for at in range(len(depth)):
        cost, lacking = earth[COST, at], earth[LACKING, at]
        cost += PENALTY * excess_depth(depth[at], EARTHWORKS, options, -leeway)
        costs[EARTHWORKS, at] = cost + prices[at] * lacking + stations.rivers[at]
        for kind in range(1, 3):
            fits = excess_depth(depth[at], kind, options, 0.0) == 0
            costs[kind, at] = structure_price(kind, stations.land[at], rates) if fits else math.inf
    return cheapest_works(costs, stations.step, options)[0]
