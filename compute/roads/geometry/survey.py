"""Cut, fill and toes, measured on the terrain itself, out to where each slope meets it.

Cross-sections lie a metre or two apart, on the exact arcs and parabolas. Offsets are to the left.
"""

import math
from functools import cached_property

import numpy as np

from ecoleeway.compute.roads.geometry.alignment import (
    Plan,
    Profile,
    Standards,
    heights_at,
    places_at,
)
from ecoleeway.compute.roads.geometry.earthworks import STEEPEST_GROUND, Section
from ecoleeway.compute.roads.geometry.ground import Terrain, height_at
from ecoleeway.compute.roads.geometry.stations import (
    DEPTH,
    Rates,
    Stations,
    cost_and_lacking,
    earthworks_along,
)
from ecoleeway.compute.roads.geometry.structures import EARTHWORKS
from ecoleeway.compute.runtime.compiling import compiled, inlined, shared

# The rows of a measurement. `DIGGING` is the cost of a metre's cut. A side's width is the m² that
# a metre of road takes there, which on a curve is not the offset of its toe.
CUT, FILL, DIGGING, LEFT_WIDTH, RIGHT_WIDTH = range(5)

# A slope runs at most so many times as far as on level ground.
_FURTHEST = 1 / (1 - STEEPEST_GROUND)
_SAMPLES_A_CELL, _FEWEST_SAMPLES, _MOST_SAMPLES = 3, 4, 32
_CLOSEST_SECTIONS, _FURTHEST_SECTIONS = 1.25, 2.5
# Corrections are measured this share of the usual depth above and below a profile.
_SPREAD, _LEAST_SPREAD = 0.2, 0.05

Point = tuple[float, float]  # An offset and a height.


class Survey:
    """The cross-sections of one line, for any profile."""

    def __init__(
        self, terrain: Terrain, plan: Plan, standards: Standards, section: Section
    ) -> None:
        self._terrain, self._plan = terrain, plan
        self._standards, self._section = standards, section
        gap = min(max(terrain.grid.cell / 4, _CLOSEST_SECTIONS), _FURTHEST_SECTIONS)
        # Each half of a station has an even number, for Simpson's rule.
        self._parts = 4 * math.ceil(plan.step / gap / 4)

    @cached_property
    def chainage(self) -> np.ndarray:
        segments = len(self._plan.speed)
        return np.linspace(0, segments * self._plan.step, segments * self._parts + 1)

    @cached_property
    def _places(self) -> np.ndarray:
        return places_at(self._plan, self.chainage)

    def heights(self, profile: Profile, chainage: np.ndarray | None = None) -> np.ndarray:
        """At these distances from the start, or else at every section."""
        places = self.chainage if chainage is None else chainage
        return heights_at(places, *profile, self._standards)

    def measure(self, heights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """The rows from `CUT` on: the means over each station that is `wanted`, or else 0."""
        return _by_station(self._terrain, self._places, heights, wanted, self._section)

    def bench(self, wanted: np.ndarray) -> np.ndarray:
        """The same, for a road that lies on the ground."""
        return self.measure(_ground_under(self._terrain, self._places), wanted)

    def toes(self, chainage: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Rows of how far the slopes reach left and right, and of their heights there."""
        return _toes(self._terrain, places_at(self._plan, chainage), heights, self._section)

    def toes_of_stations(self, heights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Their reach alone, at each vertex that is `wanted`, or else 0."""
        toes, own = np.zeros((len(wanted), 2)), np.flatnonzero(wanted)
        toes[own] = self.toes(own * self._plan.step, heights[own])[:, :2]
        return toes

    def furthest_toes(self, depth: np.ndarray, steepest: float) -> np.ndarray:
        """How far a toe can lie from the centre line, on ground that is no steeper than this."""
        section = self._section
        half, flattest = section.width / 2, min(section.cut_slope, section.fill_slope)
        return half + _FURTHEST / flattest * (np.abs(depth) + steepest * half)

    def ground_across(self, chainage: float, offsets: np.ndarray) -> np.ndarray:
        x, y, cos, sin, _ = places_at(self._plan, np.array([chainage], float))[0]
        return _ground_under(self._terrain, np.column_stack([x - sin * offsets, y + cos * offsets]))

    def corrected(
        self, stations: Stations, profile: Profile, reused: np.ndarray | float, rates: Rates
    ) -> Stations:
        """With what the terrain adds to their planes, for profiles near this one.

        A station that is far outside the limits of earthworks needs none.
        """
        heights, options = self.heights(profile), rates.options
        depth = stations.ground - heights[:: self._parts]
        spread = max(_SPREAD * float(np.median(np.abs(depth))), _LEAST_SPREAD)
        wanted = depth > options.least_depth[EARTHWORKS] - 2 * spread
        wanted &= depth < options.most_depth[EARTHWORKS] + 2 * spread
        table = np.zeros((len(depth), 3, 3))
        for column, lower in enumerate((-spread, 0.0, spread)):
            cut, fill, digging, left, right = self.measure(heights - lower, wanted)
            land = stations.land * (left + right - self._section.width)
            true = cost_and_lacking(cut, fill, digging, land, rates.haulage)
            added = true - earthworks_along(depth, lower, stations, rates)
            table[:, :DEPTH, column] = (added * wanted * (1 - reused)).T
            table[:, DEPTH, column] = depth + lower
        return stations._replace(corrections=table)


@compiled
def _ground_under(terrain: Terrain, places: np.ndarray) -> np.ndarray:
    ground = np.zeros(len(places))
    for at in range(len(places)):
        ground[at] = height_at(terrain.heights, terrain.grid, places[at, 0], places[at, 1])
    return ground


@inlined
def _ground(terrain: Terrain, place: np.ndarray, offset: float) -> float:
    x, y = place[0] - place[3] * offset, place[1] + place[2] * offset
    return height_at(terrain.heights, terrain.grid, x, y)


@inlined
def _samples(metres: float, terrain: Terrain) -> int:
    wanted = min(metres * _SAMPLES_A_CELL / terrain.grid.cell, _MOST_SAMPLES)
    return max(math.ceil(wanted), _FEWEST_SAMPLES)


@shared
def _toe(terrain: Terrain, place: np.ndarray, height: float, hand: int, section: Section) -> Point:
    """Where a slope first meets the ground, on the left if `hand` is 1 and the right if it is −1.

    One that would run too far is steepened, just enough to meet the ground within its reach.
    """
    half = section.width / 2
    gap = _ground(terrain, place, hand * half) - height
    way, slope = (1, section.cut_slope) if gap > 0 else (-1, section.fill_slope)
    gap = abs(gap)
    if gap < 1e-9:
        return hand * half, height
    count = int(_FURTHEST) * _samples(gap / slope, terrain)
    stride, flattest, nearest = _FURTHEST * gap / slope / count, math.inf, 0.0
    for sample in range(1, count + 1):
        run = sample * stride
        rise = way * (_ground(terrain, place, hand * (half + run)) - height)
        left = rise - slope * run
        if left <= 0:
            run += stride * left / (gap - left)
            return hand * (half + run), height + way * slope * run
        if rise < flattest * run:
            flattest, nearest = rise / run, run
        gap = left
    return hand * (half + nearest), height + way * flattest * nearest


@inlined
def _mean_above_zero(first: float, last: float) -> float:
    """Of a straight line between these values."""
    low, high = min(first, last), max(first, last)
    if high <= 0:
        return 0.0
    return (low + high) / 2 if low >= 0 else high * high / (2 * (high - low))


@shared
def _add_strip(
    sums: np.ndarray,
    terrain: Terrain,
    place: np.ndarray,
    start: Point,
    end: Point,
    section: Section,
) -> None:
    """The earthworks over a straight piece of the built surface. A curve's outside counts more."""
    count = _samples(end[0] - start[0], terrain)
    stride, rise = (end[0] - start[0]) / count, (end[1] - start[1]) / count
    before = _ground(terrain, place, start[0]) - start[1]
    for sample in range(1, count + 1):
        offset = start[0] + sample * stride
        depth = _ground(terrain, place, offset) - start[1] - sample * rise
        middle = offset - stride / 2
        area = stride * max(1 - place[4] * middle, 0.0)
        sums[LEFT_WIDTH if middle > 0 else RIGHT_WIDTH] += area
        sums[FILL] += area * _mean_above_zero(-before, -depth)
        sums[CUT] += area * _mean_above_zero(before, depth)
        for band in range(len(section.cut_surcharges)):
            above = band * section.band
            if above >= max(before, depth):
                break
            below = _mean_above_zero(before - above, depth - above)
            sums[DIGGING] += area * below * section.cut_surcharges[band]
        before = depth


@compiled
def _by_station(
    terrain: Terrain, places: np.ndarray, heights: np.ndarray, wanted: np.ndarray, section: Section
) -> np.ndarray:
    """By Simpson's rule, over the sections within half a step of each vertex."""
    count, last, half = len(wanted), len(places) - 1, section.width / 2
    parts, means, sums = last // (count - 1), np.zeros((5, count)), np.zeros(5)
    for at in range(last + 1):
        behind = (max(at - 1, 0) + parts // 2) // parts
        ahead = (min(at, last - 1) + parts // 2) // parts
        if not (wanted[behind] or wanted[ahead]):
            continue
        place, height = places[at], heights[at]
        right, left = (-half, height), (half, height)
        corners = (
            _toe(terrain, place, height, -1, section),
            right,
            (0.0, height),
            left,
            _toe(terrain, place, height, 1, section),
        )
        for corner in range(4):
            _add_strip(sums, terrain, place, corners[corner], corners[corner + 1], section)
        weight = (4 if at % 2 else 2) / 3 / parts
        for station, counts in ((behind, at > 0), (ahead, at < last)):
            if counts and wanted[station]:
                share = weight / 2 if 0 < station < count - 1 else weight
                for row in range(5):
                    means[row, station] += share * sums[row]
        for row in range(5):
            sums[row] = 0
    return means


@compiled
def _toes(
    terrain: Terrain, places: np.ndarray, heights: np.ndarray, section: Section
) -> np.ndarray:
    toes = np.zeros((len(heights), 4))
    for at in range(len(heights)):
        for side in range(2):
            offset, height = _toe(terrain, places[at], heights[at], 1 - 2 * side, section)
            toes[at, side], toes[at, side + 2] = abs(offset), height
    return toes
